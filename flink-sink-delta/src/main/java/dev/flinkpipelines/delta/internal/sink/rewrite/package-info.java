/** The commits that read a table as well as write it: upserts and compaction. */
@NullMarked
package dev.flinkpipelines.delta.internal.sink.rewrite;

import org.jspecify.annotations.NullMarked;
