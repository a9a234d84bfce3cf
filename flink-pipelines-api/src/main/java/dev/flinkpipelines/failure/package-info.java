/** What a pipeline throws, and what the user's code throws to steer it. */
@NullMarked
package dev.flinkpipelines.failure;

import org.jspecify.annotations.NullMarked;
