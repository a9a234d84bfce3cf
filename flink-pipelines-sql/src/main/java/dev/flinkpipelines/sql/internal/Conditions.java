package dev.flinkpipelines.sql.internal;

import dev.flinkpipelines.internal.source.Condition;
import dev.flinkpipelines.internal.source.Condition.Operator;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/** Translates a query's filters. What it cannot translate counts as always true. */
final class Conditions {
  private static final Map<FunctionDefinition, Operator> OPERATORS =
      Map.of(
          BuiltInFunctionDefinitions.EQUALS,
          Operator.EQUAL,
          BuiltInFunctionDefinitions.LESS_THAN,
          Operator.LESS,
          BuiltInFunctionDefinitions.LESS_THAN_OR_EQUAL,
          Operator.AT_MOST,
          BuiltInFunctionDefinitions.GREATER_THAN,
          Operator.GREATER,
          BuiltInFunctionDefinitions.GREATER_THAN_OR_EQUAL,
          Operator.AT_LEAST);

  private Conditions() {}

  static Condition all(List<ResolvedExpression> filters) {
    return new Condition.All(filters.stream().map(Conditions::of).toList());
  }

  private static Condition of(ResolvedExpression filter) {
    if (filter instanceof FieldReferenceExpression flag) {
      return new Condition.Compare(flag.getName(), Operator.EQUAL, true);
    }
    if (!(filter instanceof CallExpression call)) {
      return Condition.ALWAYS;
    }
    List<ResolvedExpression> parts = call.getResolvedChildren();
    Operator operator = OPERATORS.get(call.getFunctionDefinition());
    if (call.getFunctionDefinition().equals(BuiltInFunctionDefinitions.AND)) {
      return all(parts);
    } else if (call.getFunctionDefinition().equals(BuiltInFunctionDefinitions.OR)) {
      return new Condition.Any(parts.stream().map(Conditions::of).toList());
    } else if (operator == null) {
      return Condition.ALWAYS;
    }
    return parts.getFirst() instanceof ValueLiteralExpression
        ? compare(parts.getLast(), mirrored(operator), parts.getFirst())
        : compare(parts.getFirst(), operator, parts.getLast());
  }

  private static Operator mirrored(Operator operator) {
    return switch (operator) {
      case EQUAL -> Operator.EQUAL;
      case LESS -> Operator.GREATER;
      case AT_MOST -> Operator.AT_LEAST;
      case GREATER -> Operator.LESS;
      case AT_LEAST -> Operator.AT_MOST;
    };
  }

  private static Condition compare(
      ResolvedExpression left, Operator operator, ResolvedExpression right) {
    if (!(left instanceof FieldReferenceExpression column)
        || !(right instanceof ValueLiteralExpression literal)) {
      return Condition.ALWAYS;
    }
    LogicalType type = literal.getOutputDataType().getLogicalType();
    Optional<? extends Serializable> value =
        switch (type.getTypeRoot()) {
          case TINYINT, SMALLINT, INTEGER, BIGINT ->
              literal.getValueAs(Number.class).map(Number::longValue);
          case CHAR, VARCHAR -> literal.getValueAs(String.class);
          case BOOLEAN -> literal.getValueAs(Boolean.class);
          case DATE -> literal.getValueAs(LocalDate.class);
          case TIMESTAMP_WITHOUT_TIME_ZONE -> literal.getValueAs(LocalDateTime.class);
          case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> literal.getValueAs(Instant.class);
          default -> Optional.empty();
        };
    return value
        .<Condition>map(known ->
            type.is(LogicalTypeFamily.TIMESTAMP)
                ? withinMillisecond(column.getName(), operator, known)
                : new Condition.Compare(column.getName(), operator, known))
        .orElse(Condition.ALWAYS);
  }

  /** A column that is declared with three digits is compared without its microseconds. */
  private static Condition withinMillisecond(String column, Operator operator, Serializable time) {
    var later = (Serializable) ((Temporal) time).plus(1, ChronoUnit.MILLIS);
    return switch (operator) {
      case EQUAL ->
          new Condition.All(
              List.of(
                  new Condition.Compare(column, Operator.AT_LEAST, time),
                  new Condition.Compare(column, Operator.LESS, later)));
      case AT_MOST -> new Condition.Compare(column, Operator.LESS, later);
      case LESS, GREATER, AT_LEAST -> new Condition.Compare(column, operator, time);
    };
  }
}
