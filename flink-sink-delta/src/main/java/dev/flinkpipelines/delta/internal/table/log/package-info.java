/** A table's transaction log, through Delta Kernel. */
@NullMarked
package dev.flinkpipelines.delta.internal.table.log;

import org.jspecify.annotations.NullMarked;
