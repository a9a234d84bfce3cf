package dev.flinkpipelines.internal.expression;

import static org.apache.flink.util.Preconditions.checkArgument;

import java.util.Arrays;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.table.data.StringData;

/** Functions of text, which count in code points. */
final class TextFunctions {
  private static final int ANY_ONE = -1;
  private static final int ANY_NUMBER = -2;

  private TextFunctions() {}

  static Expression map(Expression text, UnaryOperator<String> function) {
    return text(text)
        .map(SparkTypes.STRING, value -> StringData.fromString(function.apply(value.toString())));
  }

  static Expression length(Expression text) {
    return text(text)
        .map(
            SparkTypes.INT, value -> value.toString().codePointCount(0, value.toString().length()));
  }

  static String trim(String text) {
    int start = 0;
    int end = text.length();
    while (start < end && text.charAt(start) == ' ') {
      start++;
    }
    while (start < end && text.charAt(end - 1) == ' ') {
      end--;
    }
    return text.substring(start, end);
  }

  static Expression concat(List<Expression> parts) {
    return parts.stream()
        .map(TextFunctions::text)
        .reduce((left, right) ->
            left.with(
                right,
                SparkTypes.STRING,
                (one, other) -> StringData.fromString(one.toString() + other)))
        .orElseThrow();
  }

  /** Positions count from 1, and from the end if they are negative. */
  static Expression substring(List<Expression> arguments) {
    Expression text = text(arguments.getFirst());
    Expression position = SparkCasts.cast(arguments.get(1), SparkTypes.INT);
    Expression length =
        arguments.size() > 2
            ? SparkCasts.cast(arguments.get(2), SparkTypes.INT)
            : Expression.literal(SparkTypes.INT, Integer.MAX_VALUE);
    return new Expression(
        SparkTypes.STRING,
        row ->
            text.evaluator().of(row) instanceof StringData whole
                    && position.evaluator().of(row) instanceof Integer from
                    && length.evaluator().of(row) instanceof Integer count
                ? StringData.fromString(substring(whole.toString(), from, count))
                : null);
  }

  private static String substring(String text, int position, int length) {
    int size = text.codePointCount(0, text.length());
    long start = position < 0 ? (long) size + position : Math.max(position - 1, 0);
    int first = Math.clamp(start, 0, size);
    int end = Math.clamp(start + length, first, size);
    return text.substring(text.offsetByCodePoints(0, first), text.offsetByCodePoints(0, end));
  }

  static Expression like(Expression text, String pattern, String escape) {
    checkArgument(escape.length() == 1);
    IntStream.Builder parts = IntStream.builder();
    for (PrimitiveIterator.OfInt next = pattern.codePoints().iterator(); next.hasNext(); ) {
      int character = next.nextInt();
      if (character == escape.charAt(0)) {
        int escaped = next.hasNext() ? next.nextInt() : ANY_ONE;
        checkArgument(escaped == '_' || escaped == '%' || escaped == character);
        parts.add(escaped);
      } else {
        parts.add(character == '_' ? ANY_ONE : character == '%' ? ANY_NUMBER : character);
      }
    }
    int[] compiled = parts.build().toArray();
    return text(text)
        .map(
            SparkTypes.BOOLEAN,
            value -> matches(value.toString().codePoints().toArray(), compiled));
  }

  /**
   * It goes back only to the last {@code %}, where a regular expression would try each of them
   * anew.
   */
  private static boolean matches(int[] text, int[] pattern) {
    int next = 0;
    int afterWildcard = -1;
    int covered = 0;
    for (int i = 0; i < text.length; ) {
      if (next < pattern.length && pattern[next] == ANY_NUMBER) {
        afterWildcard = ++next;
        covered = i;
      } else if (next < pattern.length && (pattern[next] == ANY_ONE || pattern[next] == text[i])) {
        next++;
        i++;
      } else if (afterWildcard >= 0) {
        next = afterWildcard;
        i = ++covered;
      } else {
        return false;
      }
    }
    return Arrays.stream(pattern, next, pattern.length).allMatch(part -> part == ANY_NUMBER);
  }

  private static Expression text(Expression value) {
    return SparkCasts.cast(value, SparkTypes.STRING);
  }
}
