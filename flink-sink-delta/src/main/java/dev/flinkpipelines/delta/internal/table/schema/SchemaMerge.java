package dev.flinkpipelines.delta.internal.table.schema;

import dev.flinkpipelines.internal.row.ColumnTypes;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/**
 * A table's schema with the columns that only the flow has, added at the end of their structs.
 *
 * @param added the paths of the new columns, with their types
 */
public record SchemaMerge(StructType schema, Map<String, LogicalType> added) {
  public static SchemaMerge of(StructType table, RowType flow) {
    Map<String, LogicalType> added = new LinkedHashMap<>();
    return new SchemaMerge((StructType) merge(table, flow, "", added), added);
  }

  private static DataType merge(
      DataType table, LogicalType flow, String path, Map<String, LogicalType> added) {
    List<LogicalType> children = flow.getChildren();
    return switch (table) {
      case ArrayType array when flow.is(LogicalTypeRoot.ARRAY) ->
          new ArrayType(
              array
                  .getElementField()
                  .withDataType(merge(array.getElementType(), children.get(0), path, added)));
      case MapType map when flow.is(LogicalTypeRoot.MAP) ->
          new MapType(
              map.getKeyField().withDataType(merge(map.getKeyType(), children.get(0), path, added)),
              map.getValueField()
                  .withDataType(merge(map.getValueType(), children.get(1), path, added)));
      case StructType struct when flow instanceof RowType row -> {
        List<StructField> fields = new ArrayList<>(struct.fields());
        Map<String, Integer> positions = SchemaMatch.positions(struct.fieldNames());
        for (RowType.RowField field : row.getFields()) {
          String column = ColumnTypes.child(path, field.getName());
          Integer position = positions.get(field.getName());
          if (position == null) {
            added.put(column, field.getType());
            fields.add(new StructField(field.getName(), DeltaTypes.toDelta(field.getType()), true));
          } else {
            fields.set(
                position,
                struct
                    .at(position)
                    .withDataType(
                        merge(struct.at(position).getDataType(), field.getType(), column, added)));
          }
        }
        yield new StructType(fields);
      }
      default -> table;
    };
  }
}
