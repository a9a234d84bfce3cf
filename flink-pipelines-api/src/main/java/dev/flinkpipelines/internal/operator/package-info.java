/** What runs in the tasks between a flow's stream and its sink. */
@NullMarked
package dev.flinkpipelines.internal.operator;

import org.jspecify.annotations.NullMarked;
