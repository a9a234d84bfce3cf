/** Sends rows in overlapping requests, and keeps the unsent ones in checkpoints. */
@NullMarked
package dev.flinkpipelines.custom.internal.async;

import org.jspecify.annotations.NullMarked;
