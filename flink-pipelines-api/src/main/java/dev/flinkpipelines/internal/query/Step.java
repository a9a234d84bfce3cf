package dev.flinkpipelines.internal.query;

import dev.flinkpipelines.internal.flink.Transformations;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.table.types.logical.RowType;

/**
 * An operator that the planner made, as it describes itself: {@code GroupAggregate(groupBy=[k],
 * select=[k, SUM(v) AS total])}. The planner's own classes are hidden in a class loader.
 *
 * @param arguments all that follows the kind
 */
record Step(String kind, String arguments, RowType output) {
  private static final Pattern DESCRIPTION =
      Pattern.compile("(?s)(?:\\[\\d+]:)?([A-Z]\\w*)([(\\[].*)");

  private static final Pattern UNSTEADY =
      Pattern.compile(
          "\\b(CURRENT_(?:DATE|TIME|TIMESTAMP|ROW_TIMESTAMP)|LOCALTIME(?:STAMP)?|NOW|UUID|RAND(?:_INTEGER)?|PROCTIME(?:_MATERIALIZE)?|UNIX_TIMESTAMP(?=\\(\\)))\\(");

  /** Returns nothing for an operator of the user's. */
  static Optional<Step> of(Transformation<?> operator) {
    Matcher description = DESCRIPTION.matcher(String.valueOf(operator.getDescription()));
    return description.matches()
        ? Transformations.columnsOf(operator)
            .map(output -> new Step(description.group(1), description.group(2), output))
        : Optional.empty();
  }

  /** Returns a function in a step's text whose value depends on when it is called. */
  static Optional<String> unsteadyFunction(String text) {
    return UNSTEADY
        .matcher(text.replaceAll("'[^']*+'", ""))
        .results()
        .map(call -> call.group(1))
        .findFirst();
  }

  boolean isGroupAggregate() {
    return kind.matches("(Global)?GroupAggregate");
  }

  boolean isTopOne() {
    return arguments.contains("rankRange=[rankStart=1, rankEnd=1]");
  }

  /** Returns a stream's operators, each once and after its inputs. */
  static List<Transformation<?>> upTo(Transformation<?> last) {
    SequencedMap<Integer, Transformation<?>> found = new LinkedHashMap<>();
    collect(last, found);
    return List.copyOf(found.values());
  }

  private static void collect(
      Transformation<?> operator, SequencedMap<Integer, Transformation<?>> found) {
    if (!found.containsKey(operator.getId())) {
      operator.getInputs().forEach(input -> collect(input, found));
      found.put(operator.getId(), operator);
    }
  }
}
