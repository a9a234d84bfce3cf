package dev.flinkpipelines.delta.internal.table.catalog;

import dev.flinkpipelines.failure.PipelineException;
import java.util.Locale;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A name of the form {@code catalog.schema.table}, in lower case as Unity Catalog keeps it. */
public record TableName(String catalog, String schema, String table) {
  private static final String PART =
      "\\s*+(?:`([^`./\\s\\p{Cntrl}]{1,255})`|([^`./\\s\\p{Cntrl}]{1,255}))\\s*+";
  private static final Pattern FORM = Pattern.compile(PART + "\\." + PART + "\\." + PART);

  /** Parses a name whose parts may be in backticks. */
  public static TableName parse(String text) {
    Matcher parts = FORM.matcher(text.toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw new PipelineException(
          "option 'tableName' must be catalog.schema.table, with no space, slash or dot inside a"
              + " part.");
    }
    IntFunction<String> part =
        index -> Objects.requireNonNullElse(parts.group(2 * index + 1), parts.group(2 * index + 2));
    return new TableName(part.apply(0), part.apply(1), part.apply(2));
  }

  @Override
  public String toString() {
    return catalog + "." + schema + "." + table;
  }
}
