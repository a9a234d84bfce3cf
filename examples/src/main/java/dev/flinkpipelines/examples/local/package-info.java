/** A Kafka broker and readers in the same JVM, so that the examples need nothing installed. */
@NullMarked
package dev.flinkpipelines.examples.local;

import org.jspecify.annotations.NullMarked;
