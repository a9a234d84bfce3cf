package dev.flinkpipelines.internal.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.flinkpipelines.internal.flink.Transformations;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.table.types.logical.RowType;

/**
 * What a stream of a query means, as digests that depend on no name but those of the sources'
 * columns.
 *
 * @param rows stands for the filters, groupings and joins that decide which rows there are
 * @param columns each stands for the way in which a column is computed. A cast of a column begins
 *     with that column's.
 */
record Lineage(String rows, List<String> names, List<String> columns) {
  private static final Pattern PUSHED_FILTER = Pattern.compile("filter=\\[.*?](?=, \\w+=|]])");

  /** Counters that depend on what else was planned, and a lookup's tuning. */
  private static final Pattern INCIDENTAL =
      Pattern.compile("\\$cor\\d+\\.?|\\*anonymous\\w*\\$\\d+\\*|, (async|retry)=\\[[^\\]]*]");

  private static final Pattern CALC =
      Pattern.compile("(?s)\\(select=\\[(.*?)](?:, where=\\[(.*)])?\\)");

  private static final Pattern CAST = Pattern.compile("CAST\\((.+)( AS \\w+(\\([\\d, ]+\\))?)\\)");

  /** Returns what gives the lineage of a stream and of each operator before it. */
  static Function<Transformation<?>, Lineage> upTo(Transformation<?> stream) {
    Map<Integer, Lineage> lineages = new HashMap<>();
    Function<Transformation<?>, Lineage> known =
        operator -> requireNonNull(lineages.get(operator.getId()));
    for (Transformation<?> operator : Step.upTo(stream)) {
      lineages.put(
          operator.getId(), of(operator, operator.getInputs().stream().map(known).toList()));
    }
    return known;
  }

  private static Lineage of(Transformation<?> operator, List<Lineage> inputs) {
    Optional<Step> step = Step.of(operator);
    if (Transformations.isShuffle(operator)) {
      return inputs.getFirst();
    } else if (Transformations.isUnion(operator)) {
      return union(inputs);
    } else if (step.isEmpty()
        || inputs.isEmpty()
        || step.get().kind().matches("DataStreamToTable|TableSourceScan")) {
      return source(operator);
    } else if (step.get().kind().matches("TableToDataStream|MiniBatchAssigner|WatermarkAssigner")) {
      return inputs.getFirst();
    }
    return calc(step.get(), inputs.getFirst())
        .orElseGet(() -> derive(step.get(), inputs, Transformations.isKeyed(operator)));
  }

  static String digest(Object... parts) {
    return UUID.nameUUIDFromBytes(Arrays.toString(parts).getBytes(UTF_8)).toString();
  }

  private static Lineage source(Transformation<?> operator) {
    RowType type = Transformations.columnsOf(operator).orElse(RowType.of());
    Matcher filter = PUSHED_FILTER.matcher(String.valueOf(operator.getDescription()));
    return new Lineage(
        filter.find() ? filter.group() : "",
        type.getFieldNames(),
        type.getFields().stream()
            .map(field -> digest(field.getName(), field.getType().copy(true)))
            .toList());
  }

  private static Lineage union(List<Lineage> inputs) {
    Lineage first = inputs.getFirst();
    return new Lineage(
        digest(inputs.stream().map(Lineage::rows).toList()),
        first.names(),
        IntStream.range(0, first.columns().size())
            .mapToObj(i ->
                digest(
                    inputs.stream()
                        .flatMap(input -> input.columns().stream().skip(i).limit(1))
                        .toList()))
            .toList());
  }

  /** A projection leaves no trace of its own, so it does not matter where the planner puts one. */
  private static Optional<Lineage> calc(Step step, Lineage input) {
    Matcher parts = CALC.matcher(step.arguments());
    List<String> expressions = selected(step);
    if (expressions.isEmpty() || !parts.matches()) {
      return Optional.empty();
    }
    List<String> names = step.output().getFieldNames();
    Map<String, String> known = input.byName();
    List<String> columns = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      String expression =
          expressions.get(i).replaceFirst(" AS " + Pattern.quote(names.get(i)) + "$", "");
      Matcher cast = CAST.matcher(expression);
      columns.add(
          cast.matches() && known.containsKey(cast.group(1))
              ? known.get(cast.group(1)) + cast.group(2)
              : known.getOrDefault(expression, digest(resolve(expression, known))));
    }
    String rows =
        parts.group(2) == null
            ? input.rows()
            : digest(input.rows(), resolve(parts.group(2), known));
    return Optional.of(new Lineage(rows, names, columns));
  }

  /** Returns the expression of each column of a projection, or none for another step. */
  static List<String> selected(Step step) {
    Matcher parts = CALC.matcher(step.arguments());
    List<String> expressions =
        step.kind().equals("Calc") && parts.matches() ? split(parts.group(1)) : List.of();
    return expressions.size() == step.output().getFieldCount() ? expressions : List.of();
  }

  private static Lineage derive(Step step, List<Lineage> inputs, boolean hasState) {
    List<String> names = step.output().getFieldNames();
    List<String> given = inputs.stream().flatMap(input -> input.columns().stream()).toList();
    Map<String, String> known = new HashMap<>();
    inputs.forEach(input -> known.putAll(input.byName()));
    // A join speaks of its inputs' columns by the names of its output, which are all different.
    boolean isJoin = inputs.size() > 1 && names.size() == given.size();
    Map<String, String> spoken = new HashMap<>(isJoin ? Map.of() : known);
    String arguments = INCIDENTAL.matcher(step.arguments()).replaceAll("");
    for (int i = 0; i < names.size(); i++) {
      spoken.putIfAbsent(names.get(i), "#" + i);
      arguments = arguments.replaceAll(" AS " + Pattern.quote(names.get(i)) + "(?=[,\\]])", "");
    }
    boolean keepsRows = hasState && !step.kind().contains("Aggregate");
    String rows =
        digest(
            step.kind(),
            resolve(arguments, spoken),
            inputs.stream().map(Lineage::rows).toList(),
            keepsRows ? given : List.of());
    boolean passesColumns = !hasState && !step.kind().contains("Aggregate");
    return new Lineage(
        rows,
        names,
        IntStream.range(0, names.size())
            .mapToObj(i ->
                passesColumns ? known.getOrDefault(names.get(i), digest(rows, i)) : digest(rows, i))
            .toList());
  }

  private Map<String, String> byName() {
    Map<String, String> byName = new HashMap<>();
    IntStream.range(0, names.size()).forEach(i -> byName.put(names.get(i), columns.get(i)));
    return byName;
  }

  /** Replaces the columns' names, but not literals, functions or the keys of arguments. */
  private static String resolve(String text, Map<String, String> columns) {
    String names =
        columns.keySet().stream()
            .sorted(Comparator.comparingInt(String::length).reversed())
            .map(Pattern::quote)
            .collect(joining("|"));
    return Pattern.compile("'[^']*+'|(?<![\\w$.])(?:" + names + ")(?![\\w$(]|=\\[)")
        .matcher(text)
        .replaceAll(
            found -> Matcher.quoteReplacement(columns.getOrDefault(found.group(), found.group())));
  }

  /** Splits a list at the commas that are outside all brackets and quotes. */
  private static List<String> split(String list) {
    List<String> items = new ArrayList<>();
    int start = 0;
    int depth = 0;
    boolean quoted = false;
    for (int i = 0; i < list.length(); i++) {
      char character = list.charAt(i);
      quoted ^= character == '\'';
      if (!quoted && (character == '(' || character == '[')) {
        depth++;
      } else if (!quoted && (character == ')' || character == ']')) {
        depth--;
      } else if (!quoted && character == ',' && depth == 0) {
        items.add(list.substring(start, i).strip());
        start = i + 1;
      }
    }
    items.add(list.substring(start).strip());
    return items;
  }
}
