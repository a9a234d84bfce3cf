/** What the SQL connector needs of a format that can be read. */
@NullMarked
package dev.flinkpipelines.internal.source;

import org.jspecify.annotations.NullMarked;
