/** Phrases that errors share. */
@NullMarked
package dev.flinkpipelines.internal.wording;

import org.jspecify.annotations.NullMarked;
