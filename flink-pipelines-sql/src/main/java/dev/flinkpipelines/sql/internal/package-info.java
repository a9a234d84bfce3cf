/** Every sink format as a Flink SQL connector: {@code 'connector' = 'pipelines'}. */
@NullMarked
package dev.flinkpipelines.sql.internal;

import org.jspecify.annotations.NullMarked;
