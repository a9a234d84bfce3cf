package dev.flinkpipelines.delta.internal.source;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How far the enumerator has got. It lists no files but those that came back from a failed reader.
 *
 * @param version the first that has splits left to hand out
 * @param isSnapshot whether that version is read whole, and not as a commit
 * @param next the first of its splits that is left, unless all are
 * @param endVersion the last to read
 * @param physicalNames what the columns' names stand for in the versions so far
 * @param generation the table's if a pipeline owns it, and otherwise empty
 */
record Bookmark(
    String tableId,
    boolean isChangeFeed,
    long version,
    boolean isSnapshot,
    @Nullable Split next,
    long endVersion,
    Map<String, String> physicalNames,
    List<Split> returned,
    String generation) {
  static final long NO_END = Long.MAX_VALUE;

  /** Stands for the generation while the rows with which a table is rebuilt are left out. */
  static final String REBUILDING = "rebuilding";

  Bookmark {
    generation = Objects.requireNonNullElse(generation, "");
  }
}
