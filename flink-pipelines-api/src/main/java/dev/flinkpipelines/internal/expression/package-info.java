/** Spark SQL's common expressions over a row, with the results of its ANSI mode in UTC. */
@NullMarked
package dev.flinkpipelines.internal.expression;

import org.jspecify.annotations.NullMarked;
