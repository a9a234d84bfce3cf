/**
 * Adapters for the parts of Kernel, Hadoop and Parquet that are not their public API, and that an
 * upgrade can break.
 */
@NullMarked
package dev.flinkpipelines.delta.internal.table.adapter;

import org.jspecify.annotations.NullMarked;
