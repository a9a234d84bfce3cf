/**
 * Rows to Parquet files, and back. Rows are copied into primitive column buffers and each buffer is
 * encoded as one page; parquet-java does the page headers, indexes, footer and compression.
 */
@NullMarked
package dev.flinkpipelines.delta.internal.parquet;

import org.jspecify.annotations.NullMarked;
