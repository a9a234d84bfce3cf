/**
 * The one commit mechanism. Parallel writers hand over messages at each checkpoint. One operator
 * seals them into numbered epochs, keeps those in state, and commits them in order once their
 * checkpoint is complete.
 */
@NullMarked
package dev.flinkpipelines.internal.commit;

import org.jspecify.annotations.NullMarked;
