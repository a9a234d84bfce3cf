package dev.flinkpipelines.delta.internal.table.schema;

import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.RowType;

/**
 * A column of a table, or a field of a struct, that a flow leaves null in whole or in part.
 *
 * @param fields empty if the flow lacks all of it
 */
public record Unfilled(int position, List<Unfilled> fields) {
  /** Returns the names of the columns that some of these are, or lie in. */
  public static List<String> names(List<Unfilled> unfilled, TableLayout table) {
    return unfilled.stream().map(column -> table.schema().at(column.position()).getName()).toList();
  }

  /** Returns the paths of the fields that a flow's structs lack. */
  public static List<List<String>> fieldsOf(StructType table, RowType flow) {
    return paths(table, flow).filter(path -> path.size() > 1).toList();
  }

  private static Stream<List<String>> paths(StructType table, RowType flow) {
    Map<String, Integer> positions = SchemaMatch.positions(flow.getFieldNames());
    return table.fields().stream()
        .flatMap(field -> {
          Integer position = positions.get(field.getName());
          if (position == null) {
            return Stream.of(List.of(field.getName()));
          }
          return field.getDataType() instanceof StructType struct
                  && flow.getTypeAt(position) instanceof RowType row
              ? paths(struct, row)
                  .map(path -> Stream.concat(Stream.of(field.getName()), path.stream()).toList())
              : Stream.empty();
        });
  }

  /**
   * Finds what files hold no values for, in a table that may have changed since they were written.
   *
   * @param columns the flow's
   * @param lackingFields from {@link #fieldsOf}
   */
  public static List<Unfilled> find(
      TableLayout current,
      TableLayout written,
      List<String> columns,
      List<List<String>> lackingFields) {
    Map<String, Integer> filled = SchemaMatch.positions(columns);
    Predicate<List<String>> lacks =
        path -> !filled.containsKey(path.getFirst()) || lackingFields.contains(path);
    return new Search(current, written, lacks).in(current.schema(), written.schema(), List.of());
  }

  private record Search(TableLayout current, TableLayout written, Predicate<List<String>> lacks) {
    List<Unfilled> in(StructType now, StructType before, List<String> parent) {
      Map<String, StructField> earlier = new HashMap<>();
      before.fields().forEach(field -> earlier.put(written.physicalName(field), field));
      List<Unfilled> found = new ArrayList<>();
      for (int i = 0; i < now.length(); i++) {
        StructField old = earlier.get(current.physicalName(now.at(i)));
        List<String> path =
            old == null
                ? parent
                : Stream.concat(parent.stream(), Stream.of(old.getName())).toList();
        if (old == null || lacks.test(path)) {
          found.add(new Unfilled(i, List.of()));
        } else if (now.at(i).getDataType() instanceof StructType struct
            && old.getDataType() instanceof StructType oldStruct) {
          List<Unfilled> fields = in(struct, oldStruct, path);
          if (!fields.isEmpty()) {
            found.add(new Unfilled(i, fields));
          }
        }
      }
      return found;
    }
  }
}
