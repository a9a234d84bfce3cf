package dev.flinkpipelines.spi;

import dev.flinkpipelines.internal.row.VariantJson;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Reads the values by which a target tells its rows apart. One thread uses it. */
@FunctionalInterface
public interface KeyReader {
  /**
   * Returns single values in Flink's internal form, which are equal for two rows exactly if the
   * target takes them for the same.
   *
   * @throws dev.flinkpipelines.failure.PipelineException if the target cannot hold the key
   */
  @Nullable Object[] read(RowData row);

  /** Returns a reader of columns that are stored as they are, with times in microseconds. */
  static KeyReader of(RowType type, List<Integer> positions) {
    List<RowData.FieldGetter> getters =
        positions.stream().map(i -> getter(type.getTypeAt(i), i)).toList();
    return row -> {
      @Nullable Object[] values = new Object[getters.size()];
      for (int i = 0; i < values.length; i++) {
        Object value = getters.get(i).getFieldOrNull(row);
        values[i] = value instanceof TimestampData time ? inMicroseconds(time) : value;
      }
      return values;
    };
  }

  /** A struct is read as a list, since the hash of a row differs between JVMs. */
  private static RowData.FieldGetter getter(LogicalType type, int position) {
    if (type.is(LogicalTypeRoot.VARIANT)) {
      return row ->
          row.isNullAt(position)
              ? null
              : StringData.fromString(VariantJson.text(row.getVariant(position)));
    }
    if (!(type instanceof RowType struct)) {
      return RowData.createFieldGetter(type, position);
    }
    KeyReader fields = of(struct, IntStream.range(0, struct.getFieldCount()).boxed().toList());
    return row ->
        row.isNullAt(position)
            ? null
            : Arrays.asList(fields.read(row.getRow(position, struct.getFieldCount())));
  }

  /** Cuts a time to the precision that every format keeps. */
  static TimestampData inMicroseconds(TimestampData time) {
    return TimestampData.fromEpochMillis(
        time.getMillisecond(), time.getNanoOfMillisecond() / 1000 * 1000);
  }
}
