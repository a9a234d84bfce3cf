/** From a table's rows to a stream's elements, matched by name. */
@NullMarked
package dev.flinkpipelines.internal.element;

import org.jspecify.annotations.NullMarked;
