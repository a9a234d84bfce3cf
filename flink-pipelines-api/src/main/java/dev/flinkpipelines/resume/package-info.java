/**
 * Decides where a run starts from, and refuses a start that would lose state or rows. Not for
 * users.
 */
@NullMarked
package dev.flinkpipelines.resume;

import org.jspecify.annotations.NullMarked;
