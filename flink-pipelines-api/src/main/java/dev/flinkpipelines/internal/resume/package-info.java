/** Decides where a run starts from, and refuses a start that would lose state or rows. */
@NullMarked
package dev.flinkpipelines.internal.resume;

import org.jspecify.annotations.NullMarked;
