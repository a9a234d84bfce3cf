/**
 * The {@code kafka} sink format: a mapping from rows to records, around Flink's Kafka sink. {@link
 * dev.flinkpipelines.kafka.KafkaSink} is its typed builder.
 */
@NullMarked
package dev.flinkpipelines.kafka;

import org.jspecify.annotations.NullMarked;
