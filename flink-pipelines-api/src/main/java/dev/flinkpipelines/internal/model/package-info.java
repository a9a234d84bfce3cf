/** What the user has declared, unchecked. */
@NullMarked
package dev.flinkpipelines.internal.model;

import org.jspecify.annotations.NullMarked;
