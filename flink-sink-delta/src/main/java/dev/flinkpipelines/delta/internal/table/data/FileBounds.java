package dev.flinkpipelines.delta.internal.table.data;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.Casts;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.types.StructField;
import java.util.Arrays;
import java.util.Optional;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** What the log says of one column's values in a file. */
public record FileBounds(TableLayout layout, StructField column, LogicalType type) {
  /** No value lies outside it. Text is ordered by its UTF-8. */
  public record Range(Object min, Object max) {}

  public FileBounds(TableLayout layout, StructField column) {
    this(layout, column, DeltaTypes.readable(column.getDataType()));
  }

  public boolean isPartition() {
    return layout.isPartitionColumn(column.getName());
  }

  /** Returns the value of a partition column. */
  public @Nullable Object partitionValue(TableFile file) {
    String text = file.partitionValues().get(layout.physicalName(column));
    return text == null || text.isEmpty() ? null : Casts.parse(text, type, column.getName());
  }

  /** Returns the range of any other column, if the statistics have one that can be trusted. */
  public Optional<Range> range(JsonNode statistics) {
    Object min = bound(statistics, "minValues");
    Object max = bound(statistics, "maxValues");
    if (min == null || max == null) {
      return Optional.empty();
    }
    // Other writers cut a maximum to a prefix, or to the millisecond.
    return Optional.of(
        switch (max) {
          case StringData prefix -> {
            byte[] above = Arrays.copyOf(prefix.toBytes(), prefix.toBytes().length + 1);
            above[above.length - 1] = (byte) 0xFF;
            yield new Range(
                StringData.fromBytes(((StringData) min).toBytes()), StringData.fromBytes(above));
          }
          case TimestampData time ->
              new Range(min, TimestampData.fromEpochMillis(time.getMillisecond() + 1));
          default -> new Range(min, max);
        });
  }

  /** Bounds of floats, decimals and binaries are not trusted: writers round or garble them. */
  private @Nullable Object bound(JsonNode statistics, String kind) {
    JsonNode bound = statistics.path(kind).path(layout.physicalName(column));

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
