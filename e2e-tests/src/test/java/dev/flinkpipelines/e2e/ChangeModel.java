package dev.flinkpipelines.e2e;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the test job's AUTO CDC flows must leave, once it has read the numbers below a limit. */
final class ChangeModel {
  private ChangeModel() {}

  /** Returns the last number of each key, unless that deletes it, sorted. */
  static List<Long> current(long rows) {
    Map<Long, Long> last = new HashMap<>();
    Rig.numbers(rows).forEach(value -> last.put(value / 20 % 5000, value));
    return last.values().stream().filter(value -> value % 7 != 0).sorted().toList();
  }

  /** Returns each version as {@link Table#lines} gives it: key, number, start and end. */
  static List<String> history(long rows) {
    List<Long> events =
        Rig.numbers(rows).stream().filter(value -> value % 13 != 0 && value % 50 == 0).toList();
    List<String> versions = new ArrayList<>();
    for (int i = 0; i < events.size(); i++) {
      long value = events.get(i);
      boolean isEnded = i + 1 < events.size() && events.get(i + 1) / 1000 == value / 1000;
      if (value % 7 != 0) {
        versions.add(
            Arrays.asList(value / 1000, value, value, isEnded ? events.get(i + 1) : null)
                .toString());
      }
    }
    return versions.stream().sorted().toList();
  }
}
