package dev.flinkpipelines.delta.internal.sink;

import static java.util.stream.Collectors.joining;

import dev.flinkpipelines.failure.PipelineException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a flow knew of its table, stored as {@code 2:tableId:seen:own:unsettled}. Version 1 has no
 * last part.
 *
 * @param tableId empty if the table did not exist
 * @param seen the last version that the flow looked at
 * @param own the version of its last commit, or -1
 * @param unsettled the versions of its commits that another writer might still overwrite
 */
record Receipt(String tableId, long seen, long own, List<Long> unsettled) {
  static final Receipt NO_TABLE = new Receipt("", -1, -1, List.of());

  private static final Pattern FORM = Pattern.compile("[12]:(.*):(-?\\d+):(-?\\d+):([\\d,]*)");

  static Receipt parse(String text) {
    Matcher parts = FORM.matcher(text.startsWith("1:") ? text + ":" : text);
    if (!parts.matches()) {
      throw new PipelineException("its record of the table was written by a newer release.");
    }
    return new Receipt(
        parts.group(1),
        Long.parseLong(parts.group(2)),
        Long.parseLong(parts.group(3)),
        Stream.of(parts.group(4).split(","))
            .filter(version -> !version.isEmpty())
            .map(Long::valueOf)
            .toList());
  }

  String text() {
    return "2:"
        + tableId
        + ":"
        + seen
        + ":"
        + own
        + ":"
        + unsettled.stream().map(String::valueOf).collect(joining(","));
  }
}
