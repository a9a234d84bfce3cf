package dev.flinkpipelines.internal.expression;

import dev.flinkpipelines.internal.row.Decimals;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Arithmetic that fails on an overflow and on a division by zero. */
final class Arithmetic {
  /** A decimal that needs too many digits gives up those after the point, down to so many. */
  private static final int MIN_SCALE = 6;

  private Arithmetic() {}

  static Expression of(String sign, Expression left, Expression right) {
    if (left.type().is(LogicalTypeRoot.DATE)
        && sign.matches("[+-]")
        && SparkTypes.isWhole(right.type())) {
      return left.with(
          SparkCasts.cast(right, SparkTypes.INT),
          SparkTypes.DATE,
          (day, days) -> Math.toIntExact(whole(sign, (Integer) day, (Integer) days)));
    }
    LogicalType type = numeric(SparkTypes.common(left.type(), right.type()), sign);
    if (type instanceof DecimalType) {
      return exact(
          sign, SparkTypes.narrowLiteral(left, right), SparkTypes.narrowLiteral(right, left));
    }
    LogicalType result =
        sign.equals("/") ? SparkTypes.DOUBLE : sign.equals("DIV") ? SparkTypes.BIGINT : type;
    return apply(
        sign,
        SparkCasts.cast(SparkCasts.cast(left, type), result),
        SparkCasts.cast(SparkCasts.cast(right, type), result),
        result,
        (one, other) ->
            switch (one) {
              case Double number -> approximate(sign, number, (Double) other);
              case Float number -> (float) approximate(sign, number, (Float) other);
              default ->
                  SparkCasts.narrow(
                      whole(sign, ((Number) one).longValue(), ((Number) other).longValue()),
                      result);
            });
  }

  /**
   * A divisor is evaluated first, which decides between a null on one side and a failure on the
   * other.
   */
  private static Expression apply(
      String sign,
      Expression left,
      Expression right,
      LogicalType result,
      BiFunction<Object, Object, @Nullable Object> operation) {
    return sign.matches("[-+*]")
        ? left.with(right, result, operation)
        : right.with(left, result, (divisor, dividend) -> operation.apply(dividend, divisor));
  }

  static Expression negate(Expression value) {
    return signed(value, _ -> true);
  }

  static Expression abs(Expression value) {
    return signed(value, isNegative -> isNegative);
  }

  private static Expression signed(Expression value, Predicate<Boolean> negates) {
    LogicalType type = numeric(value.type(), "a sign");
    return value.map(
        type,
        number -> {
          boolean isNegative =
              number instanceof Number plain
                  ? Double.compare(plain.doubleValue(), 0) < 0
                  : SparkCasts.exact(number).signum() < 0;
          return !negates.test(isNegative)
              ? number
              : switch (number) {
                case Double floating -> -floating;
                case Float floating -> -floating;
                case Number whole -> SparkCasts.narrow(Math.negateExact(whole.longValue()), type);
                default -> SparkCasts.fit(SparkCasts.exact(number).negate(), (DecimalType) type);
              };
        });
  }

  private static LogicalType numeric(LogicalType type, String sign) {
    if (!type.is(
        sign.equals("DIV") ? LogicalTypeFamily.EXACT_NUMERIC : LogicalTypeFamily.NUMERIC)) {
      throw Expression.unsupported("applies " + sign + " to " + type.asSummaryString());
    }
    return type;
  }

  private static long whole(String sign, long one, long other) {
    return switch (sign) {
      case "+" -> Math.addExact(one, other);
      case "-" -> Math.subtractExact(one, other);
      case "*" -> Math.multiplyExact(one, other);
      case "%" -> one % other;
      default -> Math.divideExact(one, other);
    };
  }

  private static double approximate(String sign, double one, double other) {
    if (other == 0 && (sign.equals("/") || sign.equals("%"))) {
      throw new ArithmeticException();
    }
    return switch (sign) {
      case "+" -> one + other;
      case "-" -> one - other;
      case "*" -> one * other;
      case "%" -> one % other;
      default -> one / other;
    };
  }

  private static Expression exact(String sign, Expression left, Expression right) {
    if (sign.equals("DIV")) {
      return apply(
          sign,
          left,
          right,
          SparkTypes.BIGINT,
          (one, other) ->
              SparkCasts.exact(one)
                  .divideToIntegralValue(SparkCasts.exact(other))
                  .longValueExact());
    }
    DecimalType type = resultOf(sign, decimal(left, right), decimal(right, left));
    BinaryOperator<BigDecimal> operation =
        switch (sign) {
          case "+" -> BigDecimal::add;
          case "-" -> BigDecimal::subtract;
          case "*" -> BigDecimal::multiply;
          case "%" -> BigDecimal::remainder;
          default -> (one, other) -> one.divide(other, type.getScale(), RoundingMode.HALF_UP);
        };
    return apply(
        sign,
        left,
        right,
        type,
        (one, other) ->
            SparkCasts.fit(operation.apply(SparkCasts.exact(one), SparkCasts.exact(other)), type));
  }

  private static DecimalType decimal(Expression operand, Expression other) {
    return SparkTypes.asDecimal(
        operand.type().is(LogicalTypeRoot.NULL) ? other.type() : operand.type());
  }

  private static DecimalType resultOf(String sign, DecimalType left, DecimalType right) {
    int leftDigits = Decimals.wholeDigits(left);
    int rightDigits = Decimals.wholeDigits(right);
    int scale = Math.max(left.getScale(), right.getScale());
    return switch (sign) {
      case "+", "-" -> bounded(Math.max(leftDigits, rightDigits) + 1, scale);
      case "*" -> bounded(leftDigits + rightDigits + 1, left.getScale() + right.getScale());
      case "%" -> bounded(Math.min(leftDigits, rightDigits), scale);
      default ->
          bounded(
              leftDigits + right.getScale(),
              Math.max(MIN_SCALE, left.getScale() + right.getPrecision() + 1));
    };
  }

  private static DecimalType bounded(int wholeDigits, int scale) {
    int most = DecimalType.MAX_PRECISION;
    return wholeDigits + scale <= most
        ? new DecimalType(wholeDigits + scale, scale)
        : new DecimalType(most, Math.max(most - wholeDigits, Math.min(scale, MIN_SCALE)));
  }
}
