/** From options to a producer's settings, and from rows to its records. */
@NullMarked
package dev.flinkpipelines.kafka.internal.producer;

import org.jspecify.annotations.NullMarked;
