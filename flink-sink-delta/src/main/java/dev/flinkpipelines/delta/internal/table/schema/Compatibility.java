package dev.flinkpipelines.delta.internal.table.schema;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.ColumnTypes;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Decides whether files written for one layout of a table are still right for a later one. */
public final class Compatibility {
  private final TableLayout written;
  private final TableLayout current;

  private final Set<String> unfilled = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  private Compatibility(
      TableLayout written,
      List<String> filled,
      List<List<String>> lackingFields,
      TableLayout current) {
    unfilled.addAll(written.schema().fieldNames());
    filled.forEach(unfilled::remove);
    lackingFields.forEach(path -> unfilled.add(String.join(".", path)));
    this.written = written;
    this.current = current;
  }

  /** Passes added nullable columns, renames, reordering and widened types; refuses the rest. */
  public static void require(
      TableLayout written,
      List<String> filledColumns,
      List<List<String>> lackingFields,
      TableLayout current) {
    if (!partitions(written).equals(partitions(current))) {
      throw changed("its partition columns are now " + current.partitionColumns());
    } else if (current.storesPartitionColumns() && !written.storesPartitionColumns()) {
      throw changed("its files must now hold partition columns and field ids");
    }
    new Compatibility(written, filledColumns, lackingFields, current)
        .compare(written.schema(), current.schema(), "");
  }

  private static List<String> partitions(TableLayout table) {
    return table.partitionColumns().stream()
        .flatMap(name ->
            table.schema().fields().stream()
                .filter(field -> field.getName().equalsIgnoreCase(name)))
        .map(table::physicalName)
        .toList();
  }

  private void compare(DataType before, DataType now, String path) {
    if (before instanceof StructType old && now instanceof StructType struct) {
      Map<String, StructField> fields = new LinkedHashMap<>();
      struct.fields().forEach(field -> fields.put(current.physicalName(field), field));
      for (StructField field : old.fields()) {
        compare(
            field,
            fields.remove(written.physicalName(field)),
            ColumnTypes.child(path, field.getName()));
      }
      for (StructField added : fields.values()) {
        if (!added.isNullable() || added.getMetadata().contains("CURRENT_DEFAULT")) {
          throw changed(
              "the new column '" + ColumnTypes.child(path, added.getName()) + "' needs a value");
        }
      }
    } else if (before instanceof ArrayType old && now instanceof ArrayType array) {
      compare(old.getElementField(), array.getElementField(), path);
    } else if (before instanceof MapType old && now instanceof MapType map) {
      compare(old.getKeyField(), map.getKeyField(), path);
      compare(old.getValueField(), map.getValueField(), path);
    } else if (!before.equals(now)) {
      throw changed("column '" + path + "' is now " + now + ", not " + before);
    }
  }

  private void compare(StructField before, @Nullable StructField now, String path) {
    if (now == null) {
      if (unfilled.stream().noneMatch(lacking -> (path + ".").startsWith(lacking + "."))) {
        throw changed("column '" + path + "' was dropped");
      }
    } else if (before.isNullable() && !now.isNullable()) {
      throw changed("column '" + path + "' is now NOT NULL");
    } else if (now.getMetadata().contains("CURRENT_DEFAULT") && unfilled.contains(path)) {
      throw changed("column '" + path + "' now has a default value");
    } else if (now.getTypeChanges().stream()
        .noneMatch(widening -> widening.getFrom().equals(before.getDataType()))) {
      compare(before.getDataType(), now.getDataType(), path);
    }
  }

  /** Returns the error for a change that pending rows do not survive. */
  public static PipelineException changed(String change) {
    return new PipelineException(
        "another writer changed the table while rows were pending: "
            + change
            + ". Nothing was committed. Undo the change and run again, or drop the pending rows"
            + " with dropPendingCommits() and read them again with fullRefresh(...).");
  }
}
