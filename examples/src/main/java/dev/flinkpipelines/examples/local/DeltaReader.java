package dev.flinkpipelines.examples.local;

import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.TableManager;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.DecimalType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Reads a Delta table with Kernel's default engine, which shares no code with the sink's writer.
 */
public final class DeltaReader {
  private DeltaReader() {}

  /** Hands over each row of a local table's latest version, by column name. */
  public static void read(String table, Consumer<Map<String, @Nullable Object>> rows)
      throws IOException {
    Engine engine = DefaultEngine.create(new Configuration());
    read(engine, TableManager.loadSnapshot(table).build(engine), rows);
  }

  public static void read(
      Engine engine, Snapshot snapshot, Consumer<Map<String, @Nullable Object>> rows)
      throws IOException {
    Scan scan = snapshot.getScanBuilder().build();
    Row state = scan.getScanState(engine);
    for (Row file : Utils.intoRows(scan.getScanFiles(engine)).toInMemoryList()) {
      CloseableIterator<ColumnarBatch> stored =
          engine
              .getParquetHandler()
              .readParquetFiles(
                  Utils.singletonCloseableIterator(InternalScanFileUtils.getAddFileStatus(file)),
                  ScanStateRow.getPhysicalDataReadSchema(state),
                  Optional.empty())
              .map(FileReadResult::getData);
      try (CloseableIterator<FilteredColumnarBatch> batches =
          Scan.transformPhysicalData(engine, state, file, stored)) {
        batches.forEachRemaining(batch -> {
          for (int row = 0; row < batch.getData().getSize(); row++) {
            if (batch.getSelectionVector().isEmpty()
                || batch.getSelectionVector().get().getBoolean(row)) {
              rows.accept(
                  struct(batch.getData().getSchema(), batch.getData()::getColumnVector, row));
            }
          }
        });
      }
    }
  }

  private static Map<String, @Nullable Object> struct(
      StructType type, IntFunction<ColumnVector> fields, int row) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (int field = 0; field < type.length(); field++) {
      values.put(
          type.at(field).getName(), value(fields.apply(field), type.at(field).getDataType(), row));
    }
    return values;
  }

  private static @Nullable Object value(ColumnVector column, DataType type, int row) {
    if (column.isNullAt(row)) {
      return null;
    } else if (type instanceof StructType struct) {
      return struct(struct, column::getChild, row);
    } else if (type instanceof ArrayType array) {
      return list(column.getArray(row).getElements(), array.getElementType());
    } else if (type instanceof MapType map) {
      List<@Nullable Object> values = list(column.getMap(row).getValues(), map.getValueType());
      Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
      list(column.getMap(row).getKeys(), map.getKeyType())
          .forEach(key -> entries.put(key, values.get(entries.size())));
      return entries;
    }
    return switch (type instanceof DecimalType ? "decimal" : type.toString()) {
      case "boolean" -> column.getBoolean(row);
      case "byte" -> column.getByte(row);
      case "short" -> column.getShort(row);
      case "integer" -> column.getInt(row);
      case "long" -> column.getLong(row);
      case "float" -> column.getFloat(row);
      case "double" -> column.getDouble(row);
      case "decimal" -> column.getDecimal(row);
      case "binary" -> column.getBinary(row);
      case "date" -> LocalDate.ofEpochDay(column.getInt(row));
      case "timestamp" -> Instant.EPOCH.plus(column.getLong(row), ChronoUnit.MICROS);
      case "timestamp_ntz" ->
          LocalDate.EPOCH.atStartOfDay().plus(column.getLong(row), ChronoUnit.MICROS);
      default -> column.getString(row);
    };
  }

  private static List<@Nullable Object> list(ColumnVector elements, DataType type) {
    List<@Nullable Object> values = new ArrayList<>();
    for (int i = 0; i < elements.getSize(); i++) {
      values.add(value(elements, type, i));
    }
    return values;
  }
}
