/** From declarations to Flink transformations: register, validate, attach. Not for users. */
@NullMarked
package dev.flinkpipelines.graph;

import org.jspecify.annotations.NullMarked;
