/** Times each sink beside its peers, in one run. {@code docs/performance.md} has the method. */
@NullMarked
package dev.flinkpipelines.benchmarks;

import org.jspecify.annotations.NullMarked;
