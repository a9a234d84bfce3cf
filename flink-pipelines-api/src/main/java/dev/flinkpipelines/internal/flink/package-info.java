/** Adapters for the parts of Flink that are not its public API, and that an upgrade can break. */
@NullMarked
package dev.flinkpipelines.internal.flink;

import org.jspecify.annotations.NullMarked;
