package dev.flinkpipelines.internal.expression;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.spi.KeyColumns;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/** The columns of a flow's rows, for an expression. It remembers which were asked for. */
public final class RowColumns implements Expression.Columns {
  private final RowType type;
  private final Set<String> found = new LinkedHashSet<>();
  private final Set<Integer> outermost = new HashSet<>();

  public RowColumns(RowType type) {
    this.type = type;
  }

  /** Returns whether anything was asked for in the column at a position. */
  public boolean reads(int position) {
    return outermost.contains(position);
  }

  public Set<String> found() {
    return found;
  }

  @Override
  public Expression find(List<String> path) {
    String column = String.join(".", path);
    var value = new Expression(type, row -> row);
    for (String name : path) {
      RowType struct = value.type() instanceof RowType row ? row : RowType.of();
      int position = KeyColumns.indexOf(struct, name);
      if (position < 0) {
        throw new PipelineException(
            "reads '%s', which is no column%s"
                .formatted(
                    column,
                    Names.nearest(name, struct.getFieldNames())
                        .map(" (but '%s' is)"::formatted)
                        .orElse("")));
      }
      RowData.FieldGetter field = RowData.createFieldGetter(struct.getTypeAt(position), position);
      value = value.map(struct.getTypeAt(position), row -> field.getFieldOrNull((RowData) row));
    }
    found.add(column);
    outermost.add(KeyColumns.indexOf(type, path.getFirst()));
    return Expression.column(value.type(), value.evaluator(), column);
  }
}
