package dev.flinkpipelines.delta.internal.sink.rewrite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.parquet.Shape;
import dev.flinkpipelines.delta.internal.table.schema.Casts;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.SchemaMatch;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.ByteSink;
import dev.flinkpipelines.internal.row.Decimals;
import dev.flinkpipelines.internal.row.OrderedBytes;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.KeyReader;
import io.delta.kernel.types.BinaryType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A row's key and sequence value as the table holds them. The shuffle, the writers and the commit
 * all go by this, so they agree on which rows are the same.
 */
public final class StoredKey {
  private static final byte[] NO_SEQUENCE = {};

  private final TableLayout table;
  private final int size;
  private final Keys keys;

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
    this.keys = keys;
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
    List<Shape.Cast> casts = fields.stream().map(StoredKey::reader).toList();
    return row -> {
      if (columns.size() > size
          && keys.kind() != Keys.Kind.SEQUENCED
          && RowMapper.isRetraction(row)) {
        throw new PipelineException(
            "a batch handler cannot delete by 'sequenceBy', since a late row would bring its key"
                + " back. Use an update flow.");
      }
      var values = new GenericRowData(fields.size());
      for (int i = 0; i < fields.size(); i++) {
        Shape.Field field = fields.get(i);
        if (!row.isNullAt(field.position())) {
          values.setField(i, emptyPartitionAsNull(i, casts.get(i).read(row, field.position())));
        } else if (keys.kind() != Keys.Kind.GROUP) {
          throw new PipelineException(
              "column '" + field.path() + "' is null in a row, but the upsert needs it.");
        }
      }
      return values;
    };
  }

  private static Shape.Cast reader(Shape.Field field) {
    if (field.shape() instanceof Shape.Struct struct) {
      List<Shape.Cast> parts = struct.fields().stream().map(StoredKey::reader).toList();
      return (row, position) -> {
        RowData inner = row.getRow(position, struct.source().getFieldCount());
        return IntStream.range(0, parts.size())
            .mapToObj(i -> {
              int part = struct.fields().get(i).position();
              return part == Shape.Field.ABSENT || inner.isNullAt(part)
                  ? null
                  : parts.get(i).read(inner, part);
            })
            .toList();
      };
    }
    Shape.Cast cast = Casts.reader((Shape.Leaf) field.shape());
    return (row, position) -> encoded(cast.read(row, position), field);
  }

  /** Returns the part of {@link #reader} that a shuffle needs. */
  public KeyReader keyReader(RowType flow) {
    Function<RowData, GenericRowData> reader = reader(flow);
    return row -> values(reader.apply(row));
  }

  /**
   * Returns the key, of a row from {@link #reader} or a file, in the form by which it is shuffled.
   */
  @Nullable Object[] values(GenericRowData row) {
    @Nullable Object[] key = new Object[size];
    Arrays.setAll(key, i -> normal(emptyPartitionAsNull(i, row.getField(i))));
    return key;
  }

  private static @Nullable Object normal(@Nullable Object value) {
    return switch (value) {
      case GenericRowData struct ->
          IntStream.range(0, struct.getArity()).mapToObj(i -> normal(struct.getField(i))).toList();
      case TimestampData time -> KeyReader.inMicroseconds(time);
      // SQL has one zero.
      case Float number -> number + 0.0f;
      case Double number -> number + 0.0;
      case null, default -> value;
    };
  }

  /** Replaces a buffer's content with the same key as bytes. */
  void writeKey(GenericRowData row, ByteSink out) {
    out.clear();
    for (int i = 0; i < size; i++) {
      OrderedBytes.write(normal(emptyPartitionAsNull(i, row.getField(i))), out);
    }
  }

  KeyBytes bytesOf(GenericRowData row) {
    return new KeyBytes(OrderedBytes.of(values(row)));
  }

  /**
   * Returns bytes in the order of the sequence. A null, which only old rows can have, is lowest.
   */
  public byte[] sequenceBytes(GenericRowData row) {
    return columns.size() == size
        ? NO_SEQUENCE
        : OrderedBytes.of(new @Nullable Object[] {row.getField(size)});
  }

  /** Returns whether a later layout has these columns as they are here. */
  public boolean isSameIn(TableLayout later) {
    return columns.stream().allMatch(later.schema().fields()::contains)
        && later.partitionColumns().equals(table.partitionColumns());
  }

  /**
   * Refuses a flow that was put in sequence by values which the table tells apart or orders in
   * another way.
   *
   * @throws PipelineException with the column
   */
  public void requireSameKinds(RowType flow) {
    for (StructField column : columns) {
      LogicalType given = flow.getTypeAt(KeyColumns.indexOf(flow, column.getName()));
      LogicalType held = DeltaTypes.readable(column.getDataType());
      if (given.getTypeRoot() != held.getTypeRoot()
          && !(given.is(LogicalTypeFamily.INTEGER_NUMERIC)
              && held.is(LogicalTypeFamily.EXACT_NUMERIC))) {
        throw new PipelineException(
            "column '%s' is %s in the flow and %s in the table, so the two would not agree on the order of changes. Give it the table's type."
                .formatted(column.getName(), given.asSummaryString(), held.asSummaryString()));
      }
    }
  }

  /** Returns a value as a file gives it back, sharing no memory with its row. */
  private static Object encoded(Object value, Shape.Field field) {
    return switch (value) {
      case StringData text -> encoded(text.toBytes(), field.path());
      case DecimalData number
          when ((Shape.Leaf) field.shape()).type() instanceof DecimalType type ->
          Decimals.fit(number.toBigDecimal(), type.getPrecision(), type.getScale(), field.path());
      default -> requireNonNull(normal(value));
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
  private @Nullable Object emptyPartitionAsNull(int column, @Nullable Object value) {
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
      return Keys.plain(emptyPartitionAsNull(0, values.getField(0)));
    }
    Object[] parts = new Object[size];
    Arrays.setAll(parts, i -> Keys.plain(emptyPartitionAsNull(i, values.getField(i))));
    return Arrays.asList(parts);
  }
}
