package dev.flinkpipelines.delta.internal.table.schema;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.expression.Expression;
import dev.flinkpipelines.internal.row.MissingValueException;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.internal.wording.Sentences;
import dev.flinkpipelines.spi.KeyColumns;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Computes the generated columns that a flow lacks, and checks its rows against all other {@link
 * Rule}s.
 */
public final class RowRules {
  private final List<Bound> generated = new ArrayList<>();
  private final List<Bound> conditions = new ArrayList<>();
  private final RowType columns;

  private record Bound(Rule rule, Expression expression, StoredColumns inputs) {
    @Nullable Object evaluate(RowData row) {
      try {
        return expression.evaluate(row);
      } catch (PipelineException e) {
        throw new PipelineException(
            "a row cannot be checked against " + words() + ": " + Sentences.clauseOf(e) + ".");
      }
    }

    PipelineException brokenBy(RowData row) {
      boolean lacksValue =
          inputs.found().values().stream().anyMatch(input -> input.evaluate(row) == null);
      return new PipelineException(
          "a row does not meet " + words() + ".", lacksValue ? new MissingValueException() : null);
    }

    private String words() {
      return "%s (%s), which reads %s"
          .formatted(rule.subject(), rule.sql(), Names.quoted(inputs.found().keySet()));
    }
  }

  /**
   * Binds a table's rules to a flow's columns.
   *
   * @throws PipelineException with each rule whose expression is not supported
   */
  public RowRules(TableLayout table, RowType flow) {
    List<RowType.RowField> fields = new ArrayList<>(flow.getFields());
    List<String> problems = new ArrayList<>();
    for (Rule rule : Rule.of(table)) {
      var inputs = new StoredColumns(table, new RowType(fields));
      String column = rule.generates();
      LogicalType type =
          column == null
              ? new BooleanType()
              : DeltaTypes.readable(table.column(column).getDataType());
      boolean isComputed = column != null && KeyColumns.indexOf(flow, column) < 0;
      try {
        Expression expression = Expression.parse(rule.sql(), type, inputs);
        if (column != null && !isComputed) {
          expression = expression.isSameAs(inputs.find(List.of(column)));
        }
        (isComputed ? generated : conditions).add(new Bound(rule, expression, inputs));
      } catch (PipelineException e) {
        problems.add(
            "the table has %s, whose expression %s. Drop the rule, or write to a staging table."
                .formatted(rule.subject(), Sentences.clauseOf(e)));
      }
      if (column != null && isComputed) {
        fields.add(new RowType.RowField(column, type));
      }
    }
    PipelineException.throwIfAny(problems);
    columns = new RowType(fields);
  }

  public boolean isEmpty() {
    return generated.isEmpty() && conditions.isEmpty();
  }

  /** Returns the flow's columns, and then the computed ones. */
  public RowType columns() {
    return columns;
  }

  /**
   * Refuses rules that could not be checked for an upsert, since it keeps a stored value that they
   * read.
   *
   * @param kept the names of the columns that the flow lacks in whole or in part
   */
  public void requireIndependentOf(List<String> kept) {
    for (Bound bound : Stream.concat(generated.stream(), conditions.stream()).toList()) {
      List<String> read = kept.stream().filter(bound.inputs().outermost()::contains).toList();
      if (!read.isEmpty()) {
        throw new PipelineException(
            "the table has %s, which reads %s. An upsert would keep the stored value unchecked, so give the flow that column."
                .formatted(bound.rule().subject(), Names.quoted(read)));
      }
    }
  }

  /**
   * Returns a row with the computed columns. As in Spark, a condition that is null does not hold.
   *
   * @throws PipelineException if the row breaks a rule
   */
  public RowData apply(RowData given) {
    RowData row = given;
    if (!generated.isEmpty()) {
      var values = new GenericRowData(generated.size());
      row = new JoinedRowData(given.getRowKind(), given, values);
      for (int i = 0; i < generated.size(); i++) {
        values.setField(i, generated.get(i).evaluate(row));
      }
    }
    for (int i = 0; i < conditions.size(); i++) {
      if (!Boolean.TRUE.equals(conditions.get(i).evaluate(row))) {
        throw conditions.get(i).brokenBy(row);
      }
    }
    return row;
  }
}
