/** The job that tests submit to real clusters, as a shaded JAR built the way the docs say. */
@NullMarked
package dev.flinkpipelines.testing.job;

import org.jspecify.annotations.NullMarked;
