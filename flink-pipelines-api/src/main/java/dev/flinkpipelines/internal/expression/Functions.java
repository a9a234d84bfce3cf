package dev.flinkpipelines.internal.expression;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The functions that an expression may call. */
final class Functions {
  private static final Map<String, Definition> KNOWN = new HashMap<>();
  private static final int MAX_ARGUMENTS = 100;

  private record Definition(int least, int most, Function<List<Expression>, Expression> build) {}

  static {
    TimeFunctions.PARTS
        .keySet()
        .forEach(name -> unary(time -> TimeFunctions.part(name, time), name));
    unary(value -> SparkCasts.cast(value, SparkTypes.DATE), "date", "to_date");
    unary(Arithmetic::abs, "abs");
    unary(TextFunctions::length, "length", "char_length", "character_length");
    unary(text -> TextFunctions.map(text, TextFunctions::trim), "trim");
    unary(text -> TextFunctions.map(text, value -> value.toUpperCase(Locale.ROOT)), "upper");
    unary(text -> TextFunctions.map(text, value -> value.toLowerCase(Locale.ROOT)), "lower");
    binary((field, time) -> TimeFunctions.extract(field.literalText("a field"), time), "date_part");
    binary(
        (unit, time) -> TimeFunctions.truncateTimestamp(unit.literalText("a unit"), time),
        "date_trunc");
    binary((time, unit) -> TimeFunctions.truncateDate(time, unit.literalText("a unit")), "trunc");
    binary(
        (time, pattern) -> TimeFunctions.format(time, pattern.literalText("a pattern")),
        "date_format");
    define(new Definition(2, 3, TextFunctions::substring), "substring", "substr");
    define(new Definition(1, MAX_ARGUMENTS, TextFunctions::concat), "concat");
    define(new Definition(1, MAX_ARGUMENTS, Functions::coalesce), "coalesce");
  }

  private Functions() {}

  private static void unary(UnaryOperator<Expression> build, String... names) {
    define(new Definition(1, 1, arguments -> build.apply(arguments.getFirst())), names);
  }

  private static void binary(BinaryOperator<Expression> build, String... names) {
    define(
        new Definition(2, 2, arguments -> build.apply(arguments.getFirst(), arguments.getLast())),
        names);
  }

  private static void define(Definition definition, String... names) {
    Stream.of(names).forEach(name -> KNOWN.put(name, definition));
  }

  /**
   * Returns what builds a call from its arguments.
   *
   * @throws PipelineException if there is no such function
   */
  static Function<List<Expression>, Expression> named(String name) {
    Definition function = KNOWN.get(name);
    if (function == null) {
      throw Expression.unsupported("calls the function '" + name + "'");
    }
    return arguments -> {
      if (arguments.size() < function.least() || arguments.size() > function.most()) {
        throw Expression.unsupported(
            "calls '%s' with %d arguments".formatted(name, arguments.size()));
      }
      return function.build().apply(arguments);
    };
  }

  private static Expression coalesce(List<Expression> arguments) {
    List<Expression> values = SparkTypes.unify(arguments);
    return new Expression(
        values.getFirst().type(),
        row ->
            values.stream()
                .map(value -> value.evaluator().of(row))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null));
  }
}
