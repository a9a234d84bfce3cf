package dev.flinkpipelines.internal.expression;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Strings;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Comparisons and logic, in which null stands for unknown. */
final class Predicates {
  private Predicates() {}

  /** Returns an expression that must be a condition. */
  static Expression truth(Expression value) {
    if (!value.type().isAnyOf(LogicalTypeRoot.BOOLEAN, LogicalTypeRoot.NULL)) {
      throw new PipelineException(
          "has " + value.type().asSummaryString() + " where it needs a condition");
    }
    return SparkCasts.cast(value, SparkTypes.BOOLEAN);
  }

  static Expression not(Expression condition) {
    return truth(condition).map(SparkTypes.BOOLEAN, truth -> !(Boolean) truth);
  }

  static Expression all(List<Expression> conditions) {
    return decidedBy(false, conditions);
  }

  static Expression any(List<Expression> conditions) {
    return decidedBy(true, conditions);
  }

  private static Expression decidedBy(boolean decisive, List<Expression> parts) {
    if (parts.size() == 1) {
      return parts.getFirst();
    }
    List<Expression> conditions = parts.stream().map(Predicates::truth).toList();
    return new Expression(
        SparkTypes.BOOLEAN,
        row -> {
          boolean isUnknown = false;
          for (Expression condition : conditions) {
            Object truth = condition.evaluator().of(row);
            if (truth == null) {
              isUnknown = true;
            } else if (truth.equals(decisive)) {
              return decisive;
            }
          }
          return isUnknown ? null : !decisive;
        });
  }

  static Expression isNull(Expression value) {
    return new Expression(SparkTypes.BOOLEAN, row -> value.evaluator().of(row) == null);
  }

  static Expression compare(String sign, Expression left, Expression right) {
    if (sign.equals("<=>")) {
      return same(left, right);
    }
    IntPredicate holds =
        switch (sign) {
          case "<" -> order -> order < 0;
          case "<=" -> order -> order <= 0;
          case ">" -> order -> order > 0;
          case ">=" -> order -> order >= 0;
          case "<>", "!=" -> order -> order != 0;
          default -> order -> order == 0;
        };
    List<Expression> sides = sides(left, right);
    return sides
        .getFirst()
        .with(sides.getLast(), SparkTypes.BOOLEAN, (one, other) -> holds.test(order(one, other)));
  }

  static Expression same(Expression left, Expression right) {
    List<Expression> sides = sides(left, right);
    return new Expression(
        SparkTypes.BOOLEAN,
        row -> {
          Object one = sides.getFirst().evaluator().of(row);
          Object other = sides.getLast().evaluator().of(row);
          return (one == null || other == null)
              ? Objects.equals(one, other)
              : order(one, other) == 0;
        });
  }

  static Expression in(Expression value, List<Expression> list) {
    List<Expression> all = comparable(Stream.concat(Stream.of(value), list.stream()).toList());
    return any(all.stream().skip(1).map(item -> compare("=", all.getFirst(), item)).toList());
  }

  /** Returns the result of the first condition that holds, or else the last. */
  static Expression choose(List<Expression> conditions, List<Expression> results) {
    List<Expression> tests = conditions.stream().map(Predicates::truth).toList();
    List<Expression> values = SparkTypes.unify(results);
    return new Expression(
        values.getFirst().type(),
        row -> {
          int chosen = 0;
          while (chosen < tests.size()
              && !Boolean.TRUE.equals(tests.get(chosen).evaluator().of(row))) {
            chosen++;
          }
          return values.get(chosen).evaluator().of(row);
        });
  }

  private static List<Expression> sides(Expression left, Expression right) {
    return comparable(
        List.of(SparkTypes.narrowLiteral(left, right), SparkTypes.narrowLiteral(right, left)));
  }

  private static List<Expression> comparable(List<Expression> values) {
    List<Expression> unified = SparkTypes.unify(values);
    LogicalType type = unified.getFirst().type();
    if (!type.getChildren().isEmpty() || type.is(LogicalTypeRoot.VARIANT)) {
      throw Expression.unsupported("compares values of " + type.getTypeRoot());
    }
    return unified;
  }

  /**
   * NaN is above all numbers and equal to itself, there is one zero, and text is ordered by its
   * UTF-8.
   */
  private static int order(Object one, Object other) {
    return switch (one) {
      case StringData text ->
          Arrays.compareUnsigned(Strings.utf8(text), Strings.utf8((StringData) other));
      case Float _, Double _ ->
          Double.compare(((Number) one).doubleValue() + 0.0, ((Number) other).doubleValue() + 0.0);
      case Number number -> Long.compare(number.longValue(), ((Number) other).longValue());
      case DecimalData number -> number.compareTo((DecimalData) other);
      case TimestampData time -> time.compareTo((TimestampData) other);
      case Boolean truth -> truth.compareTo((Boolean) other);
      default -> Arrays.compareUnsigned((byte[]) one, (byte[]) other);
    };
  }
}
