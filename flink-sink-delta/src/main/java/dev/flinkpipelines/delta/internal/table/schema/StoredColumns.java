package dev.flinkpipelines.delta.internal.table.schema;

import dev.flinkpipelines.delta.internal.parquet.Shape;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.expression.Expression;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A flow's rows as the table will hold them, for one expression. It remembers which columns were
 * asked for.
 */
final class StoredColumns implements Expression.Columns {
  private final TableLayout table;
  private final RowType flow;
  private final Map<String, Expression> found = new LinkedHashMap<>();
  private final Set<String> outermost = new LinkedHashSet<>();

  StoredColumns(TableLayout table, RowType flow) {
    this.table = table;
    this.flow = flow;
  }

  /** Returns the columns and fields by their paths. */
  Map<String, Expression> found() {
    return found;
  }

  /** Returns the table's columns that those are, or lie in. */
  Set<String> outermost() {
    return outermost;
  }

  @Override
  public Expression find(List<String> path) {
    StructField column = field(table.schema(), path, 0);
    StructField field = column;
    Shape.Field shape =
        SchemaMatch.of(table.only(List.of(column)), flow).file().fields().getFirst();
    Expression.Evaluator holder = row -> row;
    for (int depth = 1; depth < path.size(); depth++) {
      field = field(field.getDataType(), path, depth);
      holder = read(holder, shape);
      String child = shape.path() + "." + field.getName();
      shape =
          ((Shape.Struct) shape.shape())
              .fields().stream()
                  .filter(inner -> inner.path().equals(child))
                  .findAny()
                  .orElseThrow(() -> unknown(path));
    }
    if ((field.getDataType() instanceof StringType text && !text.isUTF8BinaryCollated())
        || (field.getMetadata().get(SchemaMatch.CHARACTER_TYPE) instanceof String declared
            && declared.startsWith("char"))) {
      throw new PipelineException(
          "reads '" + shape.path() + "', whose padding or collation is not supported");
    }
    Expression.Evaluator values = read(holder, shape);
    Expression value =
        Expression.column(
            DeltaTypes.readable(field.getDataType()),
            table.isPartitionColumn(shape.path()) ? row -> unlessEmpty(values.of(row)) : values,
            shape.path());
    outermost.add(column.getName());
    found.put(shape.path(), value);
    return value;
  }

  /** A partition holds empty text as null. */
  private static @Nullable Object unlessEmpty(@Nullable Object value) {
    return value instanceof StringData && value.toString().isEmpty() ? null : value;
  }

  private static StructField field(DataType holder, List<String> path, int depth) {
    return (holder instanceof StructType struct ? struct.fields() : List.<StructField>of())
        .stream()
            .filter(field -> field.getName().equalsIgnoreCase(path.get(depth)))
            .findAny()
            .orElseThrow(() -> unknown(path));
  }

  private static PipelineException unknown(List<String> path) {
    return new PipelineException("reads '" + String.join(".", path) + "', which is no column");
  }

  /** Of a collection or a variant, an expression can ask only whether it is null. */
  private static Expression.Evaluator read(Expression.Evaluator holder, Shape.Field field) {
    int position = field.position();
    Shape.Cast present =
        switch (field.shape()) {
          case Shape.Leaf leaf -> Casts.reader(leaf);
          case Shape.Struct struct -> (row, i) -> row.getRow(i, struct.source().getFieldCount());
          default -> (_, _) -> true;
        };
    return row ->
        position != Shape.Field.ABSENT
                && holder.of(row) instanceof RowData struct
                && !struct.isNullAt(position)
            ? present.read(struct, position)
            : null;
  }
}
