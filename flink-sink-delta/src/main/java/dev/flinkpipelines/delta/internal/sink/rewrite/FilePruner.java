package dev.flinkpipelines.delta.internal.sink.rewrite;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.Casts;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.types.StructField;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Tells from a file's partition values and statistics whether it can hold any of some keys. */
final class FilePruner implements Predicate<TableFile> {
  private final TableLayout layout;
  private final List<StructField> columns;
  private final FileReader reader;
  private final List<Object[]> sortedValues = new ArrayList<>();
  private final List<Boolean> wantsNull = new ArrayList<>();

  FilePruner(
      TableLayout layout, List<StructField> columns, FileReader reader, Collection<Object> keys) {
    this.layout = layout;
    this.columns = columns;
    this.reader = reader;
    for (int column = 0; column < columns.size(); column++) {
      int part = column;
      List<Object> values =
          keys.stream()
              .<Object>map(key -> columns.size() == 1 ? key : ((List<?>) key).get(part))
              .toList();
      wantsNull.add(values.contains(Keys.NULL));
      sortedValues.add(
          values.stream()
              .filter(value -> !value.equals(Keys.NULL))
              .map(FilePruner::ordered)
              .sorted()
              .toArray());
    }
  }

  /** Statistics order strings by their UTF-8 bytes, where Java orders them by UTF-16. */
  private static Object ordered(Object plain) {
    return plain instanceof String text ? StringData.fromBytes(text.getBytes(UTF_8)) : plain;
  }

  @Override
  public boolean test(TableFile file) {
    JsonNode statistics = file.statistics();
    return IntStream.range(0, columns.size())
        .allMatch(column -> {
          if (layout.isPartitionColumn(columns.get(column).getName())) {
            Object value = reader.partitionValue(file, column);
            return value == null ? wantsNull.get(column) : holdsAny(column, value, value);
          }
          Object min = bound(statistics, "minValues", column);
          Object max = bound(statistics, "maxValues", column);
          // Other writers cut a maximum to a prefix, or to the millisecond.
          if (max instanceof StringData prefix) {
            byte[] above = Arrays.copyOf(prefix.toBytes(), prefix.toBytes().length + 1);
            above[above.length - 1] = (byte) 0xFF;
            return min == null || holdsAnyOrdered(column, min, StringData.fromBytes(above));
          }
          return min == null
              || max == null
              || holdsAny(
                  column,
                  min,
                  max instanceof TimestampData time
                      ? TimestampData.fromEpochMillis(time.getMillisecond() + 1)
                      : max);
        });
  }

  private boolean holdsAny(int column, Object min, Object max) {
    return holdsAnyOrdered(column, ordered(Keys.plain(min)), ordered(Keys.plain(max)));
  }

  private boolean holdsAnyOrdered(int column, Object min, Object max) {
    Object[] values = sortedValues.get(column);
    int found = Arrays.binarySearch(values, min);
    return found >= 0 || (-found - 1 < values.length && Keys.compare(values[-found - 1], max) <= 0);
  }

  /** Bounds of floats, decimals and binaries are not trusted: writers round or garble them. */
  private @Nullable Object bound(JsonNode statistics, String kind, int column) {
    JsonNode bound = statistics.path(kind).path(layout.physicalName(columns.get(column)));
    LogicalType type = reader.type().getTypeAt(column);
    if (!bound.isValueNode()
        || bound.isNull()
        || !(type.isAnyOf(LogicalTypeFamily.INTEGER_NUMERIC, LogicalTypeFamily.DATETIME)
            || type.is(LogicalTypeRoot.VARCHAR))) {
      return null;
    }
    try {
      return Casts.parse(bound.asText(), type, "");
    } catch (PipelineException unreadable) {
      return null;
    }
  }
}
