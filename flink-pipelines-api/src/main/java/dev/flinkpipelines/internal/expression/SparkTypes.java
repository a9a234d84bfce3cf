package dev.flinkpipelines.internal.expression;

import dev.flinkpipelines.internal.row.Decimals;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.apache.flink.table.types.logical.VarCharType;

/** The types of expressions, and how Spark's ANSI mode brings several to one. */
final class SparkTypes {
  static final LogicalType BOOLEAN = new BooleanType();
  static final LogicalType INT = new IntType();
  static final LogicalType BIGINT = new BigIntType();
  static final LogicalType DOUBLE = new DoubleType();
  static final LogicalType STRING = VarCharType.STRING_TYPE;
  static final LogicalType DATE = new DateType();
  static final LogicalType TIMESTAMP = new LocalZonedTimestampType(6);

  private static final List<LogicalTypeRoot> WHOLE =
      List.of(
          LogicalTypeRoot.TINYINT,
          LogicalTypeRoot.SMALLINT,
          LogicalTypeRoot.INTEGER,
          LogicalTypeRoot.BIGINT);
  private static final List<Integer> WHOLE_DIGITS = List.of(3, 5, 10, 20);
  private static final List<LogicalTypeRoot> TIMES =
      List.of(
          LogicalTypeRoot.DATE,
          LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
          LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);

  private SparkTypes() {}

  static Optional<LogicalType> named(String name) {
    return Optional.ofNullable(
        switch (name) {
          case "BOOLEAN" -> BOOLEAN;
          case "TINYINT", "BYTE" -> new TinyIntType();
          case "SMALLINT", "SHORT" -> new SmallIntType();
          case "INT", "INTEGER" -> INT;
          case "BIGINT", "LONG" -> BIGINT;
          case "FLOAT", "REAL" -> new FloatType();
          case "DOUBLE" -> DOUBLE;
          case "STRING" -> STRING;
          case "DATE" -> DATE;
          case "TIMESTAMP", "TIMESTAMP_LTZ" -> TIMESTAMP;
          case "TIMESTAMP_NTZ" -> new TimestampType(6);
          default -> null;
        });
  }

  static boolean isWhole(LogicalType type) {
    return WHOLE.contains(type.getTypeRoot());
  }

  static boolean isTime(LogicalType type) {
    return TIMES.contains(type.getTypeRoot());
  }

  /** Returns the expressions, cast to the type that they have in common. */
  static List<Expression> unify(List<Expression> expressions) {
    // Text comes last, so that it is read as what all the others come to.
    LogicalType type =
        expressions.stream()
            .map(Expression::type)
            .sorted(Comparator.comparing(candidate -> candidate.is(LogicalTypeRoot.VARCHAR)))
            .reduce(SparkTypes::common)
            .orElseThrow();
    return expressions.stream().map(expression -> SparkCasts.cast(expression, type)).toList();
  }

  /**
   * Beside a decimal, a whole literal counts with its own digits and not with those of its type.
   */
  static Expression narrowLiteral(Expression operand, Expression other) {
    return operand.isLiteral()
            && isWhole(operand.type())
            && other.type() instanceof DecimalType
            && operand.literalValue() instanceof Number number
        ? SparkCasts.cast(
            operand, new DecimalType(BigDecimal.valueOf(number.longValue()).precision(), 0))
        : operand;
  }

  static DecimalType asDecimal(LogicalType exact) {
    return exact instanceof DecimalType decimal
        ? decimal
        : new DecimalType(WHOLE_DIGITS.get(WHOLE.indexOf(exact.getTypeRoot())), 0);
  }

  static LogicalType common(LogicalType one, LogicalType other) {
    if (one.is(LogicalTypeRoot.NULL) || other.is(LogicalTypeRoot.NULL)) {
      return one.is(LogicalTypeRoot.NULL) ? other : one;
    } else if (one.is(other.getTypeRoot()) && !(one instanceof DecimalType)) {
      return one;
    } else if (one.is(LogicalTypeRoot.VARCHAR) || other.is(LogicalTypeRoot.VARCHAR)) {
      LogicalType typed = one.is(LogicalTypeRoot.VARCHAR) ? other : one;
      return isWhole(typed) ? BIGINT : typed.is(LogicalTypeFamily.NUMERIC) ? DOUBLE : typed;
    } else if (isWhole(one) && isWhole(other)) {
      return wider(WHOLE, one, other);
    } else if (isTime(one) && isTime(other)) {
      return wider(TIMES, one, other);
    } else if (one.is(LogicalTypeFamily.EXACT_NUMERIC)
        && other.is(LogicalTypeFamily.EXACT_NUMERIC)) {
      int whole =
          Math.max(Decimals.wholeDigits(asDecimal(one)), Decimals.wholeDigits(asDecimal(other)));
      int scale =
          Math.min(
              Math.max(asDecimal(one).getScale(), asDecimal(other).getScale()),
              DecimalType.MAX_PRECISION - whole);
      return new DecimalType(whole + scale, scale);
    } else if (one.is(LogicalTypeFamily.NUMERIC) && other.is(LogicalTypeFamily.NUMERIC)) {
      return DOUBLE;
    }
    throw Expression.unsupported(
        "mixes " + one.asSummaryString() + " with " + other.asSummaryString());
  }

  private static LogicalType wider(
      List<LogicalTypeRoot> order, LogicalType one, LogicalType other) {
    return order.indexOf(one.getTypeRoot()) > order.indexOf(other.getTypeRoot()) ? one : other;
  }
}
