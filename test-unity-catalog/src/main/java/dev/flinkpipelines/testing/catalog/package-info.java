/** Unity Catalog as a child process of tests. */
@NullMarked
package dev.flinkpipelines.testing.catalog;

import org.jspecify.annotations.NullMarked;
