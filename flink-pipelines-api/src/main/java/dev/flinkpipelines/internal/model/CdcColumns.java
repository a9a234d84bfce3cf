package dev.flinkpipelines.internal.model;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.KeyColumns;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/**
 * The columns of a CDC flow's input and of its target. Positions are the input's unless it says
 * otherwise.
 *
 * @param stored those that the target has, in its order. With history two more follow them
 * @param tracked the positions in the target of those whose change opens a version
 */
public record CdcColumns(
    RowType input,
    RowType target,
    List<Integer> keys,
    List<Integer> sequence,
    List<Integer> stored,
    List<Integer> tracked)
    implements Serializable {
  public static final String START = "__START_AT";
  public static final String END = "__END_AT";

  /**
   * Finds the columns that some rules name.
   *
   * @throws PipelineException with every problem of the rules
   */
  public static CdcColumns of(CdcRules<?> rules, TypeInformation<?> elements) {
    RowType input = mapper(rules, elements).type();
    List<String> problems = contradictions(rules);
    List<Integer> keys = find(input, rules.keys, "keys", problems);
    List<Integer> sequence = find(input, rules.sequence, "sequenceBy", problems);
    List<Integer> except = find(input, rules.except, "exceptColumns", problems);
    List<Integer> stored =
        IntStream.range(0, input.getFieldCount())
            .boxed()
            .filter(position -> !except.contains(position))
            .toList();
    List<Integer> named =
        rules.tracked == null ? stored : find(input, rules.tracked, "trackHistory", problems);
    List<Integer> untracked =
        find(
            input,
            Objects.requireNonNullElse(rules.untracked, List.of()),
            "trackHistoryExcept",
            problems);
    for (int position = 0; position < input.getFieldCount(); position++) {
      String column = "column '" + input.getFieldNames().get(position) + "' ";
      LogicalType type = input.getTypeAt(position);
      if ((keys.contains(position) || named.contains(position)) && except.contains(position)) {
        problems.add(column + "is a key or is tracked, so exceptColumns(...) cannot leave it out.");
      } else if ((keys.contains(position) || sequence.contains(position))
          && (!type.getChildren().isEmpty() || type.is(LogicalTypeRoot.VARIANT))) {
        problems.add(
            column
                + "is "
                + type
                + ", but keys(...) and sequenceBy(...) take only columns of single values.");
      } else if (sequence.contains(position) && type.is(LogicalTypeRoot.VARBINARY)) {
        problems.add(
            column
                + "is binary, but sequenceBy(...) takes numbers, strings, dates and timestamps.");
      } else if (rules.keepsHistory()
          && stored.contains(position)
          && input.getFieldNames().get(position).matches("(?i)" + START + "|" + END)) {
        problems.add(
            column + "has a name that SCD type 2 uses. Leave it out with exceptColumns(...).");
      }
    }
    PipelineException.throwIfAny(problems);
    List<RowType.RowField> target =
        new ArrayList<>(stored.stream().map(input.getFields()::get).toList());
    if (rules.keepsHistory()) {
      LogicalType bound =
          sequence.size() == 1
              ? input.getTypeAt(sequence.getFirst())
              : new RowType(sequence.stream().map(input.getFields()::get).toList());
      target.addAll(List.of(new RowType.RowField(START, bound), new RowType.RowField(END, bound)));
    }
    return new CdcColumns(
        input,
        new RowType(target),
        keys,
        sequence,
        stored,
        named.stream()
            .filter(position -> !untracked.contains(position))
            .map(stored::indexOf)
            .toList());
  }

  /** Returns what makes the input's rows. A key may be a field of a document. */
  public static <T> RowMapper<T> mapper(CdcRules<?> rules, TypeInformation<T> elements) {
    return RowMapper.of(elements, rules.keys.stream().map(String::strip).toList());
  }

  private static List<String> contradictions(CdcRules<?> rules) {
    List<String> problems = new ArrayList<>();
    if (rules.keys.isEmpty() || rules.sequence.isEmpty()) {
      problems.add("an AUTO CDC flow needs both keys(...) and sequenceBy(...).");
    }
    if (rules.scdType != 1 && rules.scdType != 2) {
      problems.add("storedAsScdType(...) takes 1 or 2.");
    } else if (rules.keepsHistory()
        && (rules.truncates != null || rules.tombstoneRetention != null)) {
      problems.add(
          "truncateWhen(...) and tombstoneRetention(...) are for SCD type 1. Type 2 keeps all"
              + " history.");
    } else if (!rules.keepsHistory() && (rules.tracked != null || rules.untracked != null)) {
      problems.add("tracked columns need storedAsScdType(2).");
    }
    if (rules.tracked != null && rules.untracked != null) {
      problems.add("give only one of trackHistory(...) and trackHistoryExcept(...).");
    }
    if (rules.tombstoneRetention != null && !rules.tombstoneRetention.isPositive()) {
      problems.add("tombstoneRetention(...) must be above zero.");
    }
    return problems;
  }

  private static List<Integer> find(
      RowType input, List<String> names, String call, List<String> problems) {
    Set<Integer> positions = new LinkedHashSet<>();
    for (String name : names) {
      int position = KeyColumns.indexOf(input, name.strip());
      if (position < 0) {
        problems.add(
            "the flow has no column '%s' for %s(...).%s"
                .formatted(name, call, Names.suggest(name, input.getFieldNames())));
      } else {
        positions.add(position);
      }
    }
    return List.copyOf(positions);
  }

  /** Returns the columns that tell the target's rows apart. */
  public List<String> targetKeys() {
    return Stream.concat(
            keys.stream().map(input.getFieldNames()::get),
            target.getFieldCount() > stored.size() ? Stream.of(START) : Stream.empty())
        .toList();
  }
}
