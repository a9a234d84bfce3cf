package dev.flinkpipelines.delta.internal.table.data;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.delta.internal.parquet.Shape;
import dev.flinkpipelines.delta.internal.table.schema.Casts;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Boxer;
import dev.flinkpipelines.internal.row.Decimals;
import dev.flinkpipelines.internal.row.MissingValueException;
import dev.flinkpipelines.internal.row.ValueAccessor;
import dev.flinkpipelines.internal.row.ValueText;
import java.net.URLEncoder;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.parquet.io.api.Binary;
import org.jspecify.annotations.Nullable;

/** Tells a row's partition, and spells a partition for the log and as a folder. */
final class Partitions {
  /** The key of all rows in a table without partitions, and of a null value. */
  private static final Object NONE = List.of();

  private static final int MAX_FOLDER_NAME = 200;

  private final List<Shape.Field> columns;
  private final List<Shape.Cast> readers;
  private final Function<Object, RowData> rows;

  /**
   * One partition.
   *
   * @param folder empty, or a relative path that ends in a slash
   */
  record Partition(Map<String, @Nullable String> values, String folder) {}

  Partitions(List<Shape.Field> columns, RowType source) {
    this.rows =
        Boxer.rows(
            new ValueAccessor(source, ""),
            columns.stream()
                .mapToInt(Shape.Field::position)
                .filter(position -> position != Shape.Field.ABSENT)
                .toArray());
    this.columns = columns;
    this.readers =
        columns.stream().map(column -> Casts.reader((Shape.Leaf) column.shape())).toList();
  }

  /** Returns whether every engine can parse a date's ISO form. */
  static boolean isPortable(LocalDate date) {
    return date.getYear() >= 1 && date.getYear() <= 9999;
  }

  /** Returns a key that shares no memory with the row. */
  Object keyOf(Object struct) {
    if (columns.isEmpty()) {
      return NONE;
    }
    RowData row = rows.apply(struct);
    if (columns.size() == 1) {
      return value(row, 0);
    }
    Object[] values = new Object[columns.size()];
    Arrays.setAll(values, column -> value(row, column));
    return Arrays.asList(values);
  }

  private Object value(RowData row, int column) {
    int position = columns.get(column).position();
    if (position == Shape.Field.ABSENT || row.isNullAt(position)) {
      return NONE;
    }
    Object value = readers.get(column).read(row, position);
    if (value instanceof byte[] bytes) {
      return Binary.fromConstantByteArray(bytes.clone());
    }
    return value instanceof StringData ? value.toString() : value;
  }

  Partition describe(Object key) {
    List<?> parts = columns.size() == 1 ? List.of(key) : (List<?>) key;
    Map<String, @Nullable String> values = new LinkedHashMap<>();
    var folder = new StringBuilder();
    for (int i = 0; i < columns.size(); i++) {
      Shape.Field column = columns.get(i);
      String printed = parts.get(i).equals(NONE) ? "" : print(parts.get(i), column);
      // The protocol reads an empty partition value as null.
      if (printed.isEmpty() && column.required()) {
        throw new PipelineException(
            "partition column '"
                + column.path()
                + "' is NOT NULL, but a row's value is null or empty.",
            new MissingValueException());
      }
      values.put(column.name(), printed.isEmpty() ? null : printed);
      String name =
          escape(column.name())
              + "="
              + (printed.isEmpty() ? "__HIVE_DEFAULT_PARTITION__" : escape(printed));
      // Readers take the values from the log, so a name that is too long for a disk can be cut.
      folder.append(name, 0, Math.min(name.length(), MAX_FOLDER_NAME)).append('/');
    }
    return new Partition(values, folder.toString());
  }

  private static String print(Object value, Shape.Field column) {
    LogicalType type = ((Shape.Leaf) column.shape()).type();
    if (value instanceof DecimalData decimal && type instanceof DecimalType declared) {
      return Decimals.fit(
              decimal.toBigDecimal(), declared.getPrecision(), declared.getScale(), column.path())
          .toBigDecimal()
          .toPlainString();
    } else if (type.is(LogicalTypeFamily.DATETIME)
        && !isPortable(
            value instanceof TimestampData time
                ? LocalDate.ofInstant(time.toInstant(), ZoneOffset.UTC)
                : LocalDate.ofEpochDay((Integer) value))) {
      throw new PipelineException(
          "a value of partition column '" + column.path() + "' is outside the years 1 to 9999.");
    } else if (value instanceof TimestampData time) {
      // Without the Z, each reader would take the value to be in its own zone.
      String pattern =
          type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE)
              ? "uuuu-MM-dd'T'HH:mm:ss.SSSSSS'Z'"
              : "uuuu-MM-dd HH:mm:ss.SSSSSS";
      return DateTimeFormatter.ofPattern(pattern, Locale.ROOT).format(time.toLocalDateTime());
    }
    try {
      return ValueText.print(value instanceof Binary bytes ? bytes.getBytes() : value, type);
    } catch (IllegalArgumentException e) {
      throw new PipelineException(
          "a value of the binary partition column '"
              + column.path()
              + "' is not UTF-8, and the log can only hold text.",
          e);
    }
  }

  private static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace("*", "%2A");
  }
}
