package dev.flinkpipelines.delta.internal.table.data;

import dev.flinkpipelines.delta.internal.parquet.FileCalendar;
import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.log.Engines;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.Casts;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.StoredParquet;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Decimals;
import dev.flinkpipelines.internal.row.Entries;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.MapValue;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.types.BinaryType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * Reads some of a table's columns from its files, deleted rows included. Kernel's reader does the
 * work, since other engines' files may have older types, INT96 timestamps or only field ids.
 */
public final class FileReader {
  /** Takes a row, which is its own to keep, and its index in the file. */
  public interface Rows {
    void accept(GenericRowData row, int index) throws IOException;
  }

  private final String table;
  private final TableStore store;
  private final Engine engine;
  private final boolean hasTimes;
  private final TableLayout layout;
  private final StructType columns;
  private final RowType type;
  private final StructType stored;

  public FileReader(String table, TableStore store, TableLayout layout, List<StructField> columns) {
    this.table = table;
    this.store = store;
    this.engine = Engines.on(store);
    this.layout = layout;
    this.columns = new StructType(columns);
    this.type =
        (RowType)
            DeltaTypes.toFlink(this.columns)
                .orElseThrow(() ->
                    new PipelineException(
                        "the table has a column of a type that this sink cannot rewrite."));
    List<StructField> inFiles =
        columns.stream().filter(column -> !layout.isPartitionColumn(column.getName())).toList();
    // Rows are counted by reading a column, so there must be one.
    StructType physical =
        KernelInternals.physicalSchema(
            layout.schema(),
            layout.properties(),
            inFiles.isEmpty()
                ? layout.schema().fields().stream()
                    .filter(column -> !layout.isPartitionColumn(column.getName()))
                    .limit(1)
                    .toList()
                : inFiles);
    // Kernel would decode text, and so replace the bytes that are not UTF-8.
    this.stored =
        DeltaTypes.withFields(
            physical,
            field ->
                field.getDataType() instanceof StringType
                    ? field.withDataType(BinaryType.BINARY)
                    : field);
    this.hasTimes =
        LogicalTypeChecks.hasNested(type, nested -> nested.is(LogicalTypeFamily.DATETIME));
  }

  public RowType type() {
    return type;
  }

  /** Returns a file's value of one of the columns, if that is a partition column. */
  public @Nullable Object partitionValue(TableFile file, int column) {
    String text = file.partitionValues().get(layout.physicalName(columns.at(column)));
    return text == null || text.isEmpty()
        ? null
        : Casts.parse(text, type.getTypeAt(column), columns.at(column).getName());
  }

  /** Reads a file, and returns how many rows it has. */
  public int read(TableFile file, Rows rows) throws IOException {
    int count = columns.length();
    @Nullable Object[] constants = new Object[count];
    int[] positions = new int[count];
    for (int column = 0, next = 0; column < count; column++) {
      positions[column] = layout.isPartitionColumn(columns.at(column).getName()) ? -1 : next++;
      constants[column] = positions[column] < 0 ? partitionValue(file, column) : null;
    }
    FileCalendar calendar =
        hasTimes
            ? FileCalendar.of(
                StoredParquet.footer(store, file.location(table), file.size()).getFileMetaData())
            : FileCalendar.GREGORIAN;
    int index = 0;
    try (CloseableIterator<FileReadResult> batches =
        engine
            .getParquetHandler()
            .readParquetFiles(
                KernelInternals.iterate(
                    List.of(FileStatus.of(file.location(table), file.size(), 0))),
                stored,
                Optional.empty())) {
      while (batches.hasNext()) {
        ColumnarBatch batch = batches.next().getData();
        for (int i = 0; i < batch.getSize(); i++) {
          var row = new GenericRowData(count);
          for (int column = 0; column < count; column++) {
            row.setField(
                column,
                positions[column] < 0
                    ? constants[column]
                    : value(
                        batch.getColumnVector(positions[column]),
                        i,
                        type.getTypeAt(column),
                        calendar));
          }
          rows.accept(row, index++);
        }
      }
    }
    return index;
  }

  private static @Nullable Object value(
      ColumnVector vector, int i, LogicalType type, FileCalendar calendar) {
    if (vector.isNullAt(i)) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> vector.getBoolean(i);
      case TINYINT -> vector.getByte(i);
      case SMALLINT -> vector.getShort(i);
      case INTEGER -> vector.getInt(i);
      case DATE -> calendar.day(vector.getInt(i));
      case BIGINT -> vector.getLong(i);
      case FLOAT -> vector.getFloat(i);
      case DOUBLE -> vector.getDouble(i);
      case VARCHAR -> StringData.fromBytes(vector.getBinary(i));
      case VARBINARY -> vector.getBinary(i);
      case DECIMAL ->
          Decimals.fit(
              vector.getDecimal(i),
              ((DecimalType) type).getPrecision(),
              ((DecimalType) type).getScale(),
              "");
      case ARRAY ->
          elements(vector.getArray(i).getElements(), type.getChildren().getFirst(), calendar);
      case MAP -> entries(vector.getMap(i), (MapType) type, calendar);
      case ROW ->
          GenericRowData.of(
              IntStream.range(0, type.getChildren().size())
                  .mapToObj(field ->
                      value(vector.getChild(field), i, ((RowType) type).getTypeAt(field), calendar))
                  .toArray());
      default -> {
        Instant stored = Instant.EPOCH.plus(vector.getLong(i), ChronoUnit.MICROS);
        yield TimestampData.fromInstant(
            type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE)
                ? calendar.instant(stored)
                : stored);
      }
    };
  }

  private static MapData entries(MapValue map, MapType type, FileCalendar calendar) {
    return new Entries(
        elements(map.getKeys(), type.getKeyType(), calendar),
        elements(map.getValues(), type.getValueType(), calendar));
  }

  private static ArrayData elements(ColumnVector vector, LogicalType type, FileCalendar calendar) {
    return new GenericArrayData(
        IntStream.range(0, vector.getSize())
            .mapToObj(i -> value(vector, i, type, calendar))
            .toArray());
  }
}
