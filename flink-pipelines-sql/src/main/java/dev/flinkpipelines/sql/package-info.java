/** Every sink format as a Flink SQL connector: {@code 'connector' = 'pipelines'}. */
@NullMarked
package dev.flinkpipelines.sql;

import org.jspecify.annotations.NullMarked;
