/** How a table is named and reached, for the sink and the source alike. */
@NullMarked
package dev.flinkpipelines.delta.internal.table;

import org.jspecify.annotations.NullMarked;
