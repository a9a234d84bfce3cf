package dev.flinkpipelines.internal.model;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.element.JavaValues;
import dev.flinkpipelines.internal.expression.Expression;
import dev.flinkpipelines.internal.expression.RowColumns;
import dev.flinkpipelines.internal.row.SomeColumns;
import dev.flinkpipelines.row.RowMapper;
import java.io.Serializable;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.types.Row;

/** The test of an expectation, in one of the forms that it can be declared in. */
public sealed interface RowTest extends Serializable {
  /** A test that is ready for one thread. */
  interface Bound<T> extends FilterFunction<T> {
    /** Returns the columns that it reads, if that is known. */
    default Set<String> columns() {
      return Set.of();
    }
  }

  /**
   * Binds the test to a flow's elements.
   *
   * @throws PipelineException if it does not suit them
   */
  <T> Bound<T> bind(TypeInformation<T> type);

  /** A function of the elements themselves. */
  record OfElements(FilterFunction<?> test) implements RowTest {
    @Override
    @SuppressWarnings("unchecked") // Flow takes only tests of its own elements.
    public <T> Bound<T> bind(TypeInformation<T> type) {
      return ((FilterFunction<T>) test)::filter;
    }
  }

  /** A function of rows whose fields have names. */
  record OfRows(FilterFunction<Row> test) implements RowTest {
    @Override
    public <T> Bound<T> bind(TypeInformation<T> type) {
      RowMapper<T> mapper = RowMapper.of(type);
      Function<RowData, Row> named = JavaValues.rows(mapper.type());
      return element -> test.filter(named.apply(mapper.toRow(element)));
    }
  }

  /** A condition in Spark's SQL. Null does not pass. */
  record Sql(String condition) implements RowTest {
    @Override
    public <T> Bound<T> bind(TypeInformation<T> type) {
      var columns = new RowColumns(RowMapper.of(type).type());
      Expression parsed;
      try {
        parsed = Expression.parse(condition, new BooleanType(), columns);
      } catch (PipelineException e) {
        throw new PipelineException("its condition " + e.getMessage() + ".");
      }
      Function<T, RowData> rows = SomeColumns.reader(type, columns::reads);
      return new Bound<>() {
        @Override
        public boolean filter(T element) {
          return Boolean.TRUE.equals(parsed.evaluate(rows.apply(element)));
        }

        @Override
        public Set<String> columns() {
          return columns.found();
        }
      };
    }
  }
}
