/** For tests of users' own pipelines on a MiniCluster. */
@NullMarked
package dev.flinkpipelines.testkit;

import org.jspecify.annotations.NullMarked;
