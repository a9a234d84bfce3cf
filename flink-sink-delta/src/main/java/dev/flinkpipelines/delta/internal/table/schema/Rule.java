package dev.flinkpipelines.delta.internal.table.schema;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.ColumnTypes;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * An expression that a table asks of each row: a CHECK constraint, an invariant or a generated
 * column.
 *
 * @param subject names it in errors
 * @param generates the column whose value it gives, or null if it is a condition
 */
public record Rule(String subject, String sql, @Nullable String generates) {
  private static final String CONSTRAINT = "delta.constraints.";
  private static final String INVARIANT = "delta.invariants";
  private static final String GENERATION = "delta.generationExpression";

  /** Returns a table's rules, the generated columns first. */
  public static List<Rule> of(TableLayout table) {
    List<Rule> rules = new ArrayList<>();
    for (StructField column : table.schema().fields()) {
      if (column.getMetadata().contains(GENERATION)) {
        rules.add(
            new Rule(
                "the generated column '" + column.getName() + "'",
                column.getMetadata().getString(GENERATION),
                column.getName()));
      }
    }
    new TreeMap<>(table.properties())
        .forEach((key, sql) -> {
          if (isConstraint(key)) {
            rules.add(
                new Rule(
                    "the CHECK constraint '" + key.substring(CONSTRAINT.length()) + "'",
                    sql,
                    null));
          }
        });
    addInvariants(table.schema(), "", rules);
    return rules;
  }

  private static boolean isConstraint(String property) {
    return property.regionMatches(true, 0, CONSTRAINT, 0, CONSTRAINT.length());
  }

  private static void addInvariants(StructType struct, String path, List<Rule> rules) {
    for (StructField field : struct.fields()) {
      String column = ColumnTypes.child(path, field.getName());
      if (field.getMetadata().contains(INVARIANT)) {
        try {
          String sql =
              new ObjectMapper()
                  .readTree(field.getMetadata().getString(INVARIANT))
                  .at("/expression/expression")
                  .asText();
          rules.add(new Rule("the invariant on '" + column + "'", sql, null));
        } catch (IOException e) {
          throw new PipelineException("the invariant on '" + column + "' is not JSON.", e);
        }
      }
      if (field.getDataType() instanceof StructType nested) {
        addInvariants(nested, column, rules);
      }
    }
  }
}
