/** Tables in Unity Catalog. */
@NullMarked
package dev.flinkpipelines.delta.internal.table.catalog;

import org.jspecify.annotations.NullMarked;
