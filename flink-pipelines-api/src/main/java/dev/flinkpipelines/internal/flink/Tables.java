package dev.flinkpipelines.internal.flink;

import dev.flinkpipelines.failure.PipelineException;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.internal.TableImpl;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * Crosses between streams and Flink's Table API. Only a pipeline that has a query loads this class.
 */
public final class Tables {
  private Tables() {}

  /** A stream that a query reads. */
  public record Input(DataStream<RowData> rows, boolean isChangelog) {
    /**
     * The call for changelogs is declared for {@link Row}s, and converts any type that has a kind.
     */
    @SuppressWarnings("unchecked")
    private Table in(StreamTableEnvironment tables) {
      return isChangelog
          ? tables.fromChangelogStream((DataStream<Row>) (DataStream<?>) rows)
          : tables.fromDataStream(rows);
    }
  }

  /** Returns a parsed query as the planner words it: with every name in full, and no comments. */
  public static String expanded(Table query) {
    return query.getQueryOperation().asSerializableString();
  }

  public static StreamTableEnvironment environmentOf(Table query) {
    if (query instanceof TableImpl table
        && table.getTableEnvironment() instanceof StreamTableEnvironment tables) {
      return tables;
    }
    throw new PipelineException(
        "A flow's Table must come from StreamTableEnvironment.create(env), with the pipeline's own"
            + " env.");
  }

  /**
   * Parses a query in a table environment of its own.
   *
   * @param streams is asked for each table that the query reads, by the name as it is spelled there
   */
  public static Table parse(
      StreamExecutionEnvironment env, String sql, Function<String, Input> streams) {
    var tables = StreamTableEnvironment.create(env);
    var catalog = new AskedNames();
    tables.registerCatalog(catalog.getName(), catalog);
    tables.useCatalog(catalog.getName());
    while (true) {
      try {
        return tables.sqlQuery(sql);
      } catch (ValidationException e) {
        String name = catalog.takeLast().orElseThrow(() -> e);
        tables.createTemporaryView(
            "`" + name.replace("`", "``") + "`", streams.apply(name).in(tables));
      }
    }
  }

  /** Returns the type under which the planner takes rows without converting them. */
  public static TypeInformation<RowData> typeOf(RowType columns) {
    return InternalTypeInfo.of(columns);
  }

  /**
   * Returns what makes any row readable by the planner's code, which knows only Flink's own maps.
   */
  public static UnaryOperator<RowData> forPlanner(RowType columns) {
    if (!LogicalTypeChecks.hasNested(columns, type -> type.is(LogicalTypeRoot.MAP))) {
      return UnaryOperator.identity();
    }
    var serializer = new RowDataSerializer(columns);
    return row -> serializer.toBinaryRow(row).copy();
  }

  /** An empty catalog that remembers what the parser has looked for. */
  private static final class AskedNames extends GenericInMemoryCatalog {
    private @Nullable String last;

    AskedNames() {
      super("pipeline");
    }

    @Override
    public CatalogBaseTable getTable(ObjectPath path) throws TableNotExistException {
      last = path.getObjectName();
      throw new TableNotExistException(getName(), path);
    }

    Optional<String> takeLast() {
      Optional<String> name = Optional.ofNullable(last);
      last = null;
      return name;
    }
  }
}
