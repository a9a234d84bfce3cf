/** The format {@code eventhubs}: its options, address and sign-in. */
@NullMarked
package dev.flinkpipelines.eventhubs.internal;

import org.jspecify.annotations.NullMarked;
