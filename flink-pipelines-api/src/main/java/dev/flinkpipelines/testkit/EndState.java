package dev.flinkpipelines.testkit;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows that a series of changes comes to, in the order in which they came. */
final class EndState<T> {
  private final Map<Object, Change<T>> rows = new LinkedHashMap<>();

  /** For a changelog without keys, how many rows there are of each value. */
  private final Map<T, Integer> copies = new HashMap<>();

  /**
   * One row that comes or goes.
   *
   * @param row of kind insert, if it has a kind
   * @param key null if rows are told apart by their values, or not at all
   * @param sequence the higher one wins between two rows of a key
   */
  record Change<T>(T row, Kind kind, @Nullable String key, String sequence) {}

  enum Kind {
    /** No later change takes the row back by its value. */
    APPEND,
    ADD,
    RETRACT
  }

  private record Copy(Object row, int number) {}

  /**
   * Applies one commit. Without keys its writers' changes are in no order, so the retractions go
   * last.
   */
  void apply(List<Change<T>> commit) {
    commit.stream()
        .sorted(
            Comparator.comparing(change -> change.key() == null && change.kind() == Kind.RETRACT))
        .forEach(this::apply);
  }

  private void apply(Change<T> change) {
    if (change.key() != null) {
      rows.compute(
          change.key(),
          (_, held) ->
              change.kind() == Kind.RETRACT
                  ? null
                  : held != null && held.sequence().compareTo(change.sequence()) > 0
                      ? held
                      : change);
    } else if (change.kind() == Kind.APPEND) {
      rows.put(new Object(), change);
    } else if (change.kind() == Kind.ADD) {
      rows.put(new Copy(change.row(), copies.merge(change.row(), 1, Integer::sum)), change);
    } else if (rows.remove(new Copy(change.row(), copies.getOrDefault(change.row(), 0))) != null) {
      copies.merge(change.row(), -1, Integer::sum);
    }
  }

  int size() {
    return rows.size();
  }

  List<T> rows() {
    return rows.values().stream().map(Change::row).toList();
  }
}
