/** What can be told of a SQL query from the operators that Flink's planner made of it. */
@NullMarked
package dev.flinkpipelines.internal.query;

import org.jspecify.annotations.NullMarked;
