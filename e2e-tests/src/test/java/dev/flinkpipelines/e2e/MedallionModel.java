package dev.flinkpipelines.e2e;

import static java.util.stream.Collectors.groupingBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What the tables of the test job's medallion must hold, once it has read the numbers below a
 * limit.
 */
final class MedallionModel {
  private MedallionModel() {}

  /** Returns the tables that hold anything else. */
  static List<String> wrongTables(Path folder, long rows) throws IOException {
    List<Long> silver = Rig.numbers(rows).stream().filter(value -> value % 13 != 0).toList();
    Map<String, Stream<List<Long>>> model =
        Map.of(
            "bronze", Rig.numbers(rows).stream().map(List::of),
            "silver", silver.stream().map(List::of),
            "gold",
                silver.stream().collect(groupingBy(value -> value % 10)).entrySet().stream()
                    .map(digit ->
                        List.of(
                            digit.getKey(), (long) digit.getValue().size(), sum(digit.getValue()))),
            "overall", Stream.of(List.of((long) silver.size(), sum(silver))));
    List<String> wrong = new ArrayList<>();
    for (Map.Entry<String, Stream<List<Long>>> table : model.entrySet()) {
      if (!new Table(folder + "/tables/" + table.getKey())
          .lines()
          .equals(table.getValue().map(List::toString).sorted().toList())) {
        wrong.add(table.getKey());
      }
    }
    return wrong;
  }

  private static long sum(List<Long> values) {
    return values.stream().mapToLong(Long::longValue).sum();
  }
}
