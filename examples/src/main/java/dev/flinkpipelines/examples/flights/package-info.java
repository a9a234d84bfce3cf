/** The flights example: all flights to a Delta table, and the late ones to Kafka. */
@NullMarked
package dev.flinkpipelines.examples.flights;

import org.jspecify.annotations.NullMarked;
