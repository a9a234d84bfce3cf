/** The format {@code kafka}. */
@NullMarked
package dev.flinkpipelines.kafka.internal;

import org.jspecify.annotations.NullMarked;
