/**
 * Writes and reads the very bytes of Flink's serializers, but faster. Stored rows thus stay in
 * Flink's format, and Flink's rules for a changed class apply to them.
 */
@NullMarked
package dev.flinkpipelines.custom.internal.codec;

import org.jspecify.annotations.NullMarked;
