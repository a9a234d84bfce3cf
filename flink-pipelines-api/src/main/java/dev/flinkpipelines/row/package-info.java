/** A flow's elements as rows, and what a quarantine gets. */
@NullMarked
package dev.flinkpipelines.row;

import org.jspecify.annotations.NullMarked;
