/** The commits that read a table as well as write it: upserts and compaction. Not for users. */
@NullMarked
package dev.flinkpipelines.delta.rewrite;

import org.jspecify.annotations.NullMarked;
