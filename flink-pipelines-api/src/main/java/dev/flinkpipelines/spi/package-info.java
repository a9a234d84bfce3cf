/** What a sink format implements, and what a pipeline hands to it. */
@NullMarked
package dev.flinkpipelines.spi;

import org.jspecify.annotations.NullMarked;
