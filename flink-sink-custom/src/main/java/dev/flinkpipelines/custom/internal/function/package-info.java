/** Runs a function of the user's as one operator, and judges what it throws. */
@NullMarked
package dev.flinkpipelines.custom.internal.function;

import org.jspecify.annotations.NullMarked;
