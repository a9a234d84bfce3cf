/**
 * Connects the user's code to the pipeline: custom formats to the commit mechanism, and functions
 * to the DSL.
 */
@NullMarked
package dev.flinkpipelines.custom.internal;

import org.jspecify.annotations.NullMarked;
