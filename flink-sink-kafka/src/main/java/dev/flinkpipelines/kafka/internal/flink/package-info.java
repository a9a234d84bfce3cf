/**
 * Adapters for the writer and committer of Flink's Kafka connector, which are not its public API.
 */
@NullMarked
package dev.flinkpipelines.kafka.internal.flink;

import org.jspecify.annotations.NullMarked;
