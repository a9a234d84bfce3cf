/** The layout of a pipeline's storage folder. {@code docs/architecture.md} shows it as a tree. */
@NullMarked
package dev.flinkpipelines.internal.storage;

import org.jspecify.annotations.NullMarked;
