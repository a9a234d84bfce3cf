/** The one exception that pipelines raise, and the wording of their errors. */
@NullMarked
package dev.flinkpipelines.failure;

import org.jspecify.annotations.NullMarked;
