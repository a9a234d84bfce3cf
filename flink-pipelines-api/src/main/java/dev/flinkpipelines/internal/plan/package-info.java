/** What is decided before submission: queries resolved, declarations checked, flows attached. */
@NullMarked
package dev.flinkpipelines.internal.plan;

import org.jspecify.annotations.NullMarked;
