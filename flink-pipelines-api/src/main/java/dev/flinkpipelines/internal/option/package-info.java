/** The text of an option: typed values, and references to the environment and to files. */
@NullMarked
package dev.flinkpipelines.internal.option;

import org.jspecify.annotations.NullMarked;
