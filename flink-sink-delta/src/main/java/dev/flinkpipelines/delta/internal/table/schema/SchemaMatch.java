package dev.flinkpipelines.delta.internal.table.schema;

import dev.flinkpipelines.delta.internal.parquet.Shape;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.ColumnTypes;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.FieldMetadata;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.VariantType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Matches a flow's columns to a table's by name, in any case and order. A column that the flow
 * lacks is null. Columns that only the flow has are {@link SchemaMerge}'s concern.
 */
public final class SchemaMatch {
  static final String CHARACTER_TYPE = "__CHAR_VARCHAR_TYPE_STRING";
  private static final Pattern LIMITED_STRING = Pattern.compile("(char|varchar)\\((\\d{1,9})\\)");

  private final TableLayout table;
  private final List<String> problems = new ArrayList<>();

  /**
   * How a flow's rows become a table's files.
   *
   * @param partitions the partition columns, in the table's order
   */
  public record Result(Shape.Struct file, List<Shape.Field> partitions) {}

  private SchemaMatch(TableLayout table) {
    this.table = table;
  }

  /**
   * Matches the columns.
   *
   * @throws PipelineException with every column that cannot be written
   */
  public static Result of(TableLayout table, RowType flow) {
    var match = new SchemaMatch(table);
    List<Shape.Field> columns = match.struct(table.schema(), flow, "").fields();
    List<Shape.Field> partitions =
        table.partitionColumns().stream()
            .flatMap(
                name -> columns.stream().filter(column -> column.path().equalsIgnoreCase(name)))
            .toList();
    List<Shape.Field> stored = new ArrayList<>(columns);
    stored.removeAll(partitions);
    if (table.storesPartitionColumns()) {
      stored.addAll(partitions);
    }
    if (stored.isEmpty()) {
      match.problems.add("the table has no column to store besides its partition columns.");
    }
    PipelineException.throwIfAny(match.problems);
    return new Result(new Shape.Struct(flow, stored), partitions);
  }

  static Map<String, Integer> positions(List<String> names) {
    Map<String, Integer> positions = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    names.forEach(name -> positions.put(name, positions.size()));
    return positions;
  }

  /** A null flow type stands for a column that the flow lacks, or that lies inside one. */
  private Shape.Struct struct(StructType struct, @Nullable RowType flow, String path) {
    Map<String, Integer> positions = positions(flow == null ? List.of() : flow.getFieldNames());
    List<Shape.Field> fields = new ArrayList<>();
    for (StructField field : struct.fields()) {
      String column = ColumnTypes.child(path, field.getName());
      int position = positions.getOrDefault(field.getName(), Shape.Field.ABSENT);
      LogicalType source =
          flow == null || position == Shape.Field.ABSENT ? null : flow.getTypeAt(position);
      if (flow != null && source == null && !field.isNullable()) {
        problems.add("column '" + column + "' is NOT NULL, but the flow has no such column.");
      } else if (flow != null
          && source == null
          && field.getMetadata().contains("CURRENT_DEFAULT")) {
        problems.add(
            "column '"
                + column
                + "' has a default value, which this sink cannot compute. Give the flow that"
                + " column.");
      }
      if (source != null
          && !source.getChildren().isEmpty()
          && field.getMetadata().contains(CHARACTER_TYPE)) {
        problems.add(
            "column '%s' is %s, and this sink enforces the lengths of CHAR and VARCHAR only in columns that are not nested."
                .formatted(column, field.getMetadata().getString(CHARACTER_TYPE)));
      }
      String name = table.physicalName(field);
      Integer id =
          table.mapsColumns() ? number(field.getMetadata(), "delta.columnMapping.id") : null;
      shape(field.getDataType(), source, column, field, name)
          .ifPresent(shape ->
              fields.add(new Shape.Field(name, id, !field.isNullable(), column, position, shape)));
    }
    return new Shape.Struct(flow == null ? RowType.of() : flow, fields);
  }

  /**
   * Returns nothing for a column that files leave out, because its type is one we cannot write.
   *
   * @param owner the nearest struct field, which holds the metadata of all collections inside it
   * @param key the path from the owner, by which that metadata gives Iceberg's field ids
   */
  private Optional<Shape> shape(
      DataType type, @Nullable LogicalType source, String path, StructField owner, String key) {
    if (type instanceof StructType struct && (source == null || source instanceof RowType)) {
      return Optional.of(struct(struct, (RowType) source, path))
          .filter(shape -> !shape.fields().isEmpty())
          .map(Shape.class::cast);
    } else if (type instanceof ArrayType array
        && (source == null || source.is(LogicalTypeRoot.ARRAY))) {
      return element(
              "element",
              array.getElementType(),
              !array.containsNull(),
              child(source, 0),
              path,
              owner,
              key)
          .map(Shape.ListOf::new);
    } else if (type instanceof MapType map && (source == null || source.is(LogicalTypeRoot.MAP))) {
      Optional<Shape.Field> keys =
          element("key", map.getKeyType(), true, child(source, 0), path, owner, key);
      Optional<Shape.Field> values =
          element(
              "value",
              map.getValueType(),
              !map.isValueContainsNull(),
              child(source, 1),
              path,
              owner,
              key);
      return keys.isPresent() && values.isPresent()
          ? Optional.of(new Shape.MapOf(keys.get(), values.get()))
          : Optional.empty();
    } else if (type instanceof VariantType
        && (source == null || source.is(LogicalTypeRoot.VARIANT))) {
      return Optional.of(new Shape.Document());
    }
    Optional<LogicalType> target = DeltaTypes.leafToFlink(type);
    if (source == null) {
      return target.map(leaf -> new Shape.Leaf(leaf, null));
    }
    Optional<Shape.Leaf> leaf = target.flatMap(to -> Casts.between(source, to, path));
    if (leaf.isEmpty()) {
      problems.add(
          "column '%s' is %s in the flow, which cannot be cast to the table's %s."
              .formatted(path, source.asSummaryString(), type));
    }
    return leaf.map(cast -> limitLength(cast, owner, path));
  }

  private Optional<Shape.Field> element(
      String name,
      DataType type,
      boolean required,
      @Nullable LogicalType source,
      String path,
      StructField owner,
      String parentKey) {
    String key = parentKey + "." + name;
    String nestedIds = "delta.columnMapping.nested.ids";
    Integer id =
        table.mapsColumns() && owner.getMetadata().contains(nestedIds)
            ? number(owner.getMetadata().getMetadata(nestedIds), key)
            : null;
    return shape(type, source, path + "." + name, owner, key)
        .map(shape -> new Shape.Field(name, id, required, path + "." + name, 0, shape));
  }

  /** Spark stores CHAR and VARCHAR as strings, with the limit in the column's metadata. */
  private Shape limitLength(Shape.Leaf leaf, StructField owner, String path) {
    if (!leaf.type().is(LogicalTypeRoot.VARCHAR) || !owner.getMetadata().contains(CHARACTER_TYPE)) {
      return leaf;
    }
    Matcher limit = LIMITED_STRING.matcher(owner.getMetadata().getString(CHARACTER_TYPE));
    return limit.matches()
        ? Casts.limited(leaf, Integer.parseInt(limit.group(2)), limit.group(1).equals("char"), path)
        : leaf;
  }

  private static @Nullable LogicalType child(@Nullable LogicalType type, int index) {
    return type == null ? null : type.getChildren().get(index);
  }

  private static @Nullable Integer number(FieldMetadata metadata, String key) {
    return metadata.get(key) instanceof Number number ? number.intValue() : null;
  }
}
