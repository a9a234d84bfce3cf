/** Matches a flow's columns to a table's, as Spark does. */
@NullMarked
package dev.flinkpipelines.delta.internal.table.schema;

import org.jspecify.annotations.NullMarked;
