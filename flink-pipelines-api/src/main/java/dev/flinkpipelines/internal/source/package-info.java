/** What the DSL and the SQL connector need of the modules that have sources. */
@NullMarked
package dev.flinkpipelines.internal.source;

import org.jspecify.annotations.NullMarked;
