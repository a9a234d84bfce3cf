/** Spark as a child process of tests and benchmarks. */
@NullMarked
package dev.flinkpipelines.testing.spark;

import org.jspecify.annotations.NullMarked;
