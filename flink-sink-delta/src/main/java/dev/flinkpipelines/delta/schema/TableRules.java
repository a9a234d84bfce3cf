package dev.flinkpipelines.delta.schema;

import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The rules that a table can set for its rows and that this sink does not evaluate. */
public final class TableRules {
  private static final String CONSTRAINT = "delta.constraints.";
  private static final Map<String, String> COLUMN_RULES =
      Map.of(
          "delta.invariants", "an invariant",
          "delta.generationExpression", "a generation expression (generated column)",
          "delta.identity.start", "identity values (identity column)");

  private TableRules() {}

  /** Refuses a table that has such a rule, so that it is never written unchecked. */
  public static void refuseUnenforced(TableLayout table) {
    List<String> rules = new ArrayList<>();
    table.properties().keySet().stream()
        .filter(key -> key.toLowerCase(Locale.ROOT).startsWith(CONSTRAINT))
        .sorted()
        .forEach(
            key -> rules.add("the CHECK constraint '" + key.substring(CONSTRAINT.length()) + "'"));
    collect(table.schema(), "", rules);
    if (!rules.isEmpty()) {
      throw new PipelineException(
          "the table has "
              + String.join(" and ", rules)
              + ", which this sink cannot enforce. Drop the rule, or write to a staging table.");
    }
  }

  private static void collect(StructType struct, String path, List<String> rules) {
    for (StructField field : struct.fields()) {
      String column = DeltaTypes.child(path, field.getName());
      COLUMN_RULES.forEach((key, rule) -> {
        if (field.getMetadata().contains(key)) {
          rules.add(rule + " on '" + column + "'");
        }
      });
      if (field.getDataType() instanceof StructType nested) {
        collect(nested, column, rules);
      }
    }
  }
}
