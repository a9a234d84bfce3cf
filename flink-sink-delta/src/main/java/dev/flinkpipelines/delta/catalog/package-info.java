/** Tables in Unity Catalog. Not for users. */
@NullMarked
package dev.flinkpipelines.delta.catalog;

import org.jspecify.annotations.NullMarked;
