package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.internal.row.Entries;
import dev.flinkpipelines.testing.local.DeltaReader;
import io.delta.kernel.TableManager;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DecimalType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructType;
import java.io.IOException;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Reads the table at a path with Kernel's default engine, as a source that is built on it would.
 */
final class KernelReader implements FlatMapFunction<String, RowData> {
  private static final long serialVersionUID = 1L;

  @Override
  public void flatMap(String table, Collector<RowData> out) throws IOException {
    Engine engine = DefaultEngine.create(new org.apache.hadoop.conf.Configuration());
    DeltaReader.batches(
        engine,
        TableManager.loadSnapshot(table).build(engine),
        batch -> {
          ColumnarBatch data = batch.getData();
          List<IntFunction<@Nullable Object>> columns =
              IntStream.range(0, data.getSchema().length())
                  .mapToObj(column -> reader(data.getColumnVector(column)))
                  .toList();
          for (int row = 0; row < data.getSize(); row++) {
            out.collect(struct(columns, row));
          }
        });
  }

  private static RowData struct(List<IntFunction<@Nullable Object>> fields, int row) {
    var struct = new GenericRowData(fields.size());
    for (int i = 0; i < fields.size(); i++) {
      struct.setField(i, fields.get(i).apply(row));
    }
    return struct;
  }

  private static IntFunction<@Nullable Object> reader(ColumnVector vector) {
    IntFunction<@Nullable Object> values =
        switch (vector.getDataType()) {
          case DecimalType decimal ->
              row ->
                  DecimalData.fromBigDecimal(
                      vector.getDecimal(row), decimal.getPrecision(), decimal.getScale());
          case StructType struct -> {
            List<IntFunction<@Nullable Object>> fields =
                IntStream.range(0, struct.length())
                    .mapToObj(field -> reader(vector.getChild(field)))
                    .toList();
            yield row -> struct(fields, row);
          }
          case ArrayType _ -> row -> array(vector.getArray(row).getElements());
          case MapType _ ->
              row ->
                  new Entries(
                      array(vector.getMap(row).getKeys()), array(vector.getMap(row).getValues()));
          default ->
              switch (vector.getDataType().toString()) {
                case "boolean" -> vector::getBoolean;
                case "short" -> vector::getShort;
                case "integer", "date" -> vector::getInt;
                case "long" -> vector::getLong;
                case "float" -> vector::getFloat;
                case "double" -> vector::getDouble;
                case "binary" -> vector::getBinary;
                case "string" -> row -> StringData.fromString(vector.getString(row));
                default ->
                    row ->
                        TimestampData.fromEpochMillis(
                            vector.getLong(row) / 1000, (int) (vector.getLong(row) % 1000 * 1000));
              };
        };
    return row -> vector.isNullAt(row) ? null : values.apply(row);
  }

  private static ArrayData array(ColumnVector elements) {
    return new GenericArrayData(
        IntStream.range(0, elements.getSize()).mapToObj(reader(elements)).toArray());
  }
}
