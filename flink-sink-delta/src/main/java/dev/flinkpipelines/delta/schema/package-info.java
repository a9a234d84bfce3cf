/** Matches a flow's columns to a table's, as Spark does. Not for users. */
@NullMarked
package dev.flinkpipelines.delta.schema;

import org.jspecify.annotations.NullMarked;
