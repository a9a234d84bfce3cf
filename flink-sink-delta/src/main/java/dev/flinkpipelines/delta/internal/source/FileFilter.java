package dev.flinkpipelines.delta.internal.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.delta.internal.table.data.FileBounds;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.internal.source.Condition;
import io.delta.kernel.types.StringType;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * Tells from a file's partition values and statistics whether any of its rows can satisfy a
 * condition.
 */
record FileFilter(Condition condition, TableLayout layout) implements Predicate<TableFile> {
  @Override
  public boolean test(TableFile file) {
    return condition.equals(Condition.ALWAYS) || mayHold(condition, file, file.statistics());
  }

  private boolean mayHold(Condition part, TableFile file, JsonNode statistics) {
    return switch (part) {
      case Condition.All(List<Condition> parts) ->
          parts.stream().allMatch(one -> mayHold(one, file, statistics));
      case Condition.Any(List<Condition> parts) ->
          parts.stream().anyMatch(one -> mayHold(one, file, statistics));
      case Condition.Compare compare ->
          !layout.hasColumn(compare.column())
              || mayHold(
                  compare,
                  new FileBounds(layout, layout.column(compare.column())),
                  file,
                  statistics);
    };
  }

  private static boolean mayHold(
      Condition.Compare compare, FileBounds bounds, TableFile file, JsonNode statistics) {
    Object value = comparable(compare.value(), bounds);
    if (value == null) {
      return true;
    }
    Optional<FileBounds.Range> range = bounds.range(statistics);
    // A file from before the table was partitioned anew has no such value.
    if (file.partitionValues().containsKey(bounds.layout().physicalName(bounds.column()))) {
      Object only = bounds.partitionValue(file);
      if (only == null) {
        return false;
      }
      range = Optional.of(new FileBounds.Range(only, only));
    }
    return range
        .map(known ->
            switch (compare.operator()) {
              case EQUAL -> order(known.min(), value) <= 0 && order(known.max(), value) >= 0;
              case LESS -> order(known.min(), value) < 0;
              case AT_MOST -> order(known.min(), value) <= 0;
              case GREATER -> order(known.max(), value) > 0;
              case AT_LEAST -> order(known.max(), value) >= 0;
            })
        .orElse(true);
  }

  /** Returns a value in the column's own form, if Flink and the log order such values alike. */
  private static @Nullable Object comparable(Object value, FileBounds bounds) {
    LogicalType type = bounds.type();
    return switch (value) {
      case Long _ when type.is(LogicalTypeFamily.INTEGER_NUMERIC) -> value;
      case Boolean _ when type.is(LogicalTypeRoot.BOOLEAN) -> value;
      case String text
          when bounds.column().getDataType() instanceof StringType stored
              && stored.isUTF8BinaryCollated()
              && text.chars().allMatch(unit -> unit < Character.MIN_SURROGATE) ->
          StringData.fromBytes(text.getBytes(UTF_8));
      case LocalDate date when type.is(LogicalTypeRoot.DATE) -> date.toEpochDay();
      case LocalDateTime time when type.is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE) ->
          TimestampData.fromLocalDateTime(time);
      case Instant time when type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE) ->
          TimestampData.fromInstant(time);
      default -> null;
    };
  }

  @SuppressWarnings("unchecked") // Both are of one type.
  private static int order(Object bound, Object value) {
    return bound instanceof Number number
        ? Long.compare(number.longValue(), (Long) value)
        : ((Comparable<Object>) bound).compareTo(value);
  }
}
