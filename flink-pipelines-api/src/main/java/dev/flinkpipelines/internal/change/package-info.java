/** Brings a changelog to a sink in an order that leaves each key on its right row. */
@NullMarked
package dev.flinkpipelines.internal.change;

import org.jspecify.annotations.NullMarked;
