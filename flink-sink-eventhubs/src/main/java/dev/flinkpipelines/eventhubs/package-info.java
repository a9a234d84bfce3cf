/**
 * The {@code eventhubs} sink format: the address and sign-in for Azure Event Hubs, on top of the
 * Kafka sink. {@link dev.flinkpipelines.eventhubs.EventHubsSink} is its typed builder.
 */
@NullMarked
package dev.flinkpipelines.eventhubs;

import org.jspecify.annotations.NullMarked;
