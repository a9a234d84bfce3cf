package dev.flinkpipelines.internal.expression;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Decimals;
import dev.flinkpipelines.spi.KeyReader;
import java.time.DateTimeException;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * An expression whose type is known. Values are in Flink's internal form, with times in
 * microseconds.
 *
 * @param isLiteral whether it is written as a value, so that it needs no row
 */
public record Expression(LogicalType type, Evaluator evaluator, boolean isLiteral) {
  private static final RowData NO_ROW = new GenericRowData(0);

  /** Computes a value, or throws what {@link #evaluate} explains. */
  public interface Evaluator {
    @Nullable Object of(RowData row);
  }

  /** Finds the columns that an expression names. */
  public interface Columns {
    /**
     * Returns a column, or a field of a struct.
     *
     * @throws PipelineException if there is none
     */
    Expression find(List<String> path);
  }

  public Expression(LogicalType type, Evaluator evaluator) {
    this(type, evaluator, false);
  }

  /**
   * Parses an expression, and casts it to a type.
   *
   * @throws PipelineException with words that can follow its name, such as "calls the function 'x',
   *     ..."
   */
  public static Expression parse(String sql, LogicalType type, Columns columns) {
    try {
      Expression parsed = new Parser(sql, columns).whole();
      return type.is(LogicalTypeRoot.BOOLEAN)
          ? Predicates.truth(parsed)
          : SparkCasts.cast(parsed, type);
    } catch (ArithmeticException
        | IllegalArgumentException
        | DateTimeException
        | ValidationException e) {
      throw new PipelineException("has a literal that is not valid for its type", e);
    }
  }

  /** Returns a column whose values another reads, in the precision that its type has. */
  public static Expression column(LogicalType type, Evaluator values, String name) {
    return new Expression(type, values)
        .map(
            type,
            value ->
                switch (value) {
                  case TimestampData time -> KeyReader.inMicroseconds(time);
                  case DecimalData number when type instanceof DecimalType decimal ->
                      Decimals.fit(
                          number.toBigDecimal(), decimal.getPrecision(), decimal.getScale(), name);
                  default -> value;
                });
  }

  /**
   * Returns the value for a row.
   *
   * @throws PipelineException where Spark would fail. It quotes no value
   */
  public @Nullable Object evaluate(RowData row) {
    try {
      return evaluator.of(row);
    } catch (ArithmeticException _) {
      throw new PipelineException("a number overflows, or is divided by zero");
    } catch (IllegalArgumentException | DateTimeException _) {
      throw new PipelineException("a value is not valid for its cast");
    }
  }

  /** Returns the condition that two expressions are equal, or both null. */
  public Expression isSameAs(Expression other) {
    return Predicates.same(this, other);
  }

  static Expression literal(LogicalType type, @Nullable Object value) {
    return new Expression(type, _ -> value, true);
  }

  /** Returns the text of an argument that must be a literal. */
  String literalText(String role) {
    if (!isLiteral || !(evaluator.of(NO_ROW) instanceof StringData text)) {
      throw unsupported("has " + role + " that is no literal text");
    }
    return text.toString();
  }

  @Nullable Object literalValue() {
    return evaluator.of(NO_ROW);
  }

  /** Returns a function of this one's values that gives null for null. */
  Expression map(LogicalType result, Function<Object, @Nullable Object> function) {
    return new Expression(
        result,
        row -> {
          Object value = evaluator.of(row);
          return value == null ? null : function.apply(value);
        });
  }

  /** Does the same for two. */
  Expression with(
      Expression other, LogicalType result, BiFunction<Object, Object, @Nullable Object> function) {
    return new Expression(
        result,
        row -> {
          Object left = evaluator.of(row);
          Object right = left == null ? null : other.evaluator.of(row);
          return left == null || right == null ? null : function.apply(left, right);
        });
  }

  static PipelineException unsupported(String what) {
    return new PipelineException(what + ", which is not supported");
  }
}
