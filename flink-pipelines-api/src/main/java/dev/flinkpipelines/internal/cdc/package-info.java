/** AUTO CDC: turns events that come in any order into an ordered changelog. */
@NullMarked
package dev.flinkpipelines.internal.cdc;

import org.jspecify.annotations.NullMarked;
