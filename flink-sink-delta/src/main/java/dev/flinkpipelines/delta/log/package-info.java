/** A table's transaction log, through Delta Kernel. Not for users. */
@NullMarked
package dev.flinkpipelines.delta.log;

import org.jspecify.annotations.NullMarked;
