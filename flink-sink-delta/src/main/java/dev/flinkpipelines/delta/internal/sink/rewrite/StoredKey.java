package dev.flinkpipelines.delta.internal.sink.rewrite;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.delta.internal.parquet.Shape;
import dev.flinkpipelines.delta.internal.table.schema.Casts;
import dev.flinkpipelines.delta.internal.table.schema.SchemaMatch;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Decimals;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.KeyReader;
import io.delta.kernel.types.BinaryType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A row's key and sequence value as the table holds them. The shuffle, the writers and the commit
 * all go by this, so they agree on which rows are the same.
 */
public final class StoredKey {
  private final TableLayout table;
  private final int size;
  private final boolean takesNulls;

  /** The key's columns, and then the sequence's. */
  private final List<StructField> columns;

  private final boolean[] partitions;

  /**
   * Finds the columns in a table.
   *
   * @throws PipelineException if the table compares one of them in a way that we cannot
   */
  public StoredKey(Keys keys, TableLayout table) {
    this.table = table;
    this.size = keys.columns().size();
    this.takesNulls = keys.kind() == Keys.Kind.GROUP;
    this.columns =
        Stream.concat(keys.columns().stream(), Stream.ofNullable(keys.sequenceBy()))
            .map(table::column)
            .toList();
    this.partitions = new boolean[columns.size()];
    for (int i = 0; i < partitions.length; i++) {
      StructField column = columns.get(i);
      partitions[i] = table.isPartitionColumn(column.getName());
      if (column.getDataType() instanceof StringType text && !text.isUTF8BinaryCollated()) {
        throw new PipelineException(
            "column '%s' has the collation %s, and upserts compare text only byte by byte. Use a column with UTF8_BINARY."
                .formatted(column.getName(), text.getCollationIdentifier().getName()));
      } else if (i == size && column.getDataType() instanceof BinaryType) {
        throw new PipelineException(
            "column '%s' is binary in the table, but the option 'sequenceBy' takes a number, string, date or timestamp."
                .formatted(column.getName()));
      }
    }
  }

  List<StructField> columns() {
    return columns;
  }

  /** Returns what reads the key and then the sequence value from a flow's rows. */
  public Function<RowData, GenericRowData> reader(RowType flow) {
    List<Shape.Field> fields =
        columns.stream()
            .map(column ->
                SchemaMatch.of(table.only(List.of(column)), flow).file().fields().getFirst())
            .toList();
    List<Shape.Cast> casts =
        fields.stream().map(field -> Casts.reader((Shape.Leaf) field.shape())).toList();
    return row -> {
      if (columns.size() > size && RowMapper.isRetraction(row)) {
        throw new PipelineException(Keys.NO_DELETES_BY_SEQUENCE);
      }
      var values = new GenericRowData(fields.size());
      for (int i = 0; i < fields.size(); i++) {
        Shape.Field field = fields.get(i);
        if (!row.isNullAt(field.position())) {
          values.setField(i, located(i, encoded(casts.get(i).read(row, field.position()), field)));
        } else if (!takesNulls) {
          throw new PipelineException(
              "column '" + field.path() + "' is null in a row, but the upsert needs it.");
        }
      }
      return values;
    };
  }

  /** Returns the part of {@link #reader} that a shuffle needs. */
  public KeyReader keyReader(RowType flow) {
    Function<RowData, GenericRowData> reader = reader(flow);
    return row -> {
      GenericRowData values = reader.apply(row);
      @Nullable Object[] key = new Object[size];
      Arrays.setAll(key, values::getField);
      return key;
    };
  }

  /** Returns a value as a file gives it back, sharing no memory with its row. */
  private static Object encoded(Object value, Shape.Field field) {
    return switch (value) {
      case StringData text -> encoded(text.toBytes(), field.path());
      case TimestampData time -> KeyReader.inMicroseconds(time);
      case DecimalData number
          when ((Shape.Leaf) field.shape()).type() instanceof DecimalType type ->
          Decimals.fit(number.toBigDecimal(), type.getPrecision(), type.getScale(), field.path());
      // SQL has one zero.
      case Float number -> number + 0.0f;
      case Double number -> number + 0.0;
      default -> value;
    };
  }

  private static StringData encoded(byte[] utf8, String column) {
    String text = new String(utf8, UTF_8);
    if (text.indexOf('\uFFFD') >= 0 && !Arrays.equals(text.getBytes(UTF_8), utf8)) {
      throw new PipelineException(
          "a value of column '" + column + "' is not UTF-8, so the upsert cannot compare it.");
    }
    return StringData.fromString(text);
  }

  /** The log has no empty partition value, and holds null in its place. */
  private @Nullable Object located(int column, @Nullable Object value) {
    boolean isEmpty =
        partitions[column]
            && (value instanceof StringData text
                ? text.toString().isEmpty()
                : value instanceof byte[] bytes && bytes.length == 0);
    return isEmpty ? null : value;
  }

  /** Returns the key, of a row from {@link #reader} or a file, as one value that can be hashed. */
  public Object of(GenericRowData values) {
    if (size == 1) {
      return Keys.plain(located(0, values.getField(0)));
    }
    Object[] parts = new Object[size];
    Arrays.setAll(parts, i -> Keys.plain(located(i, values.getField(i))));
    return Arrays.asList(parts);
  }

  public @Nullable Object sequenceOf(GenericRowData values) {
    return values.getArity() > size ? values.getField(size) : null;
  }
}
