package dev.flinkpipelines.internal.plan;

import static dev.flinkpipelines.internal.option.RawOptions.find;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.ViewShape;
import dev.flinkpipelines.internal.option.RawOptions;
import dev.flinkpipelines.internal.row.ColumnTypes;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.SinkFormat;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.SinkSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeMerging;

/** What follows for the pipeline's tables from their declarations and from the flows into them. */
final class TableShapes {

  private final Definition definition;

  TableShapes(Definition definition) {
    this.definition = definition;
  }

  /** Returns a table's options: those that it was given, the defaults, and its place. */
  Map<String, String> options(String table) {
    Map<String, String> options =
        definition.formats().withDefaults(TableFormat.NAME, declared(table).options());
    Optional<String> home = definition.tablesHome();
    if (home.isPresent()
        && find(options, TableFormat.PATH).isEmpty()
        && find(options, TableFormat.TABLE_NAME).isEmpty()) {
      boolean isSchema = home.get().matches("[^./:]+\\.[^./:]+");
      options.put(
          isSchema ? TableFormat.TABLE_NAME : TableFormat.PATH,
          isSchema ? home.get() + "." + table : home.get().replaceFirst("/*$", "/") + table);
    }
    return options;
  }

  Optional<String> option(String table, String key) {
    return find(options(table), key);
  }

  /** Returns a table as the sink that its flows write to. */
  SinkSpec sink(String table) {
    Map<String, String> options = options(table);
    if (find(options, TableFormat.PATH).isEmpty()
        && find(options, TableFormat.TABLE_NAME).isEmpty()) {
      throw new PipelineException(
          "the table has no place. Call pipeline.tables(...), or give it the option 'path' or"
              + " 'tableName'.");
    } else if (declared(table).isView()
        && (find(options, TableFormat.KEYS).isPresent()
            || find(options, TableFormat.SKIP_CHANGES).isPresent())) {
      throw new PipelineException(
          "a materialized view takes neither of the options 'keys' and 'skipChangeCommits'. Its key"
              + " comes from its query.");
    }
    RawOptions.remove(options, TableFormat.SKIP_CHANGES);
    if (find(options, TableFormat.MERGE_SCHEMA).isEmpty()) {
      options.put(TableFormat.MERGE_SCHEMA, "true");
    }
    viewKeys(table).ifPresent(keys -> options.put(TableFormat.KEYS, String.join(",", keys)));
    return new SinkSpec(definition.formats().find(TableFormat.NAME), options);
  }

  /** A partition holds empty text as null, so two of the query's groups could get one key there. */
  private Optional<List<String>> viewKeys(String table) {
    List<String> partitions =
        RawOptions.names(
            option(table, TableFormat.PARTITION_BY).orElse("").toLowerCase(Locale.ROOT));
    return view(table)
        .map(ViewShape::keys)
        .filter(keys -> !keys.isEmpty())
        .filter(keys ->
            written(table).stream()
                .flatMap(type -> type.getFields().stream())
                .noneMatch(column ->
                    keys.contains(column.getName())
                        && partitions.contains(column.getName().toLowerCase(Locale.ROOT))
                        && column
                            .getType()
                            .isAnyOf(
                                LogicalTypeFamily.CHARACTER_STRING,
                                LogicalTypeFamily.BINARY_STRING)));
  }

  Optional<ViewShape> view(String table) {
    return definition.writers(table).stream().flatMap(flow -> flow.view().stream()).findAny();
  }

  /** Returns whether the flows into a table change or delete rows. */
  boolean hasChanges(String table) {
    return definition.table(table).isPresent()
        && view(table)
            .map(ViewShape::updates)
            .orElseGet(() ->
                option(table, TableFormat.KEYS).isPresent()
                    || definition.writers(table).stream().anyMatch(flow -> flow.cdc().isPresent()));
  }

  /** Returns whether a table is declared as one that no refresh may empty. */
  boolean isProtected(String target) {
    return definition.table(target).isPresent()
        && option(target, TableClaim.RESET_ALLOWED).filter("false"::equalsIgnoreCase).isPresent();
  }

  /** Returns whether a table has flows, and their columns are known. */
  boolean isResolved(String table) {
    List<FlowDefinition<?>> writers = definition.writers(table);
    return !writers.isEmpty() && writers.stream().allMatch(flow -> flow.writtenType().isPresent());
  }

  /**
   * Returns the columns of all flows into a table, as it gives them back.
   *
   * @throws PipelineException if two flows disagree on one
   */
  RowType columns(String table) {
    TableFormat format = TableFormat.load();
    return (RowType)
        written(table).stream()
            .<LogicalType>map(format::stored)
            .reduce((one, other) -> merge(one, other, ""))
            .orElseThrow();
  }

  private List<RowType> written(String table) {
    SinkFormat delta = definition.formats().find(TableFormat.NAME);
    List<String> named = delta.namedColumns(SinkOptions.parse(delta, options(table), _ -> {}));
    return definition.writers(table).stream()
        .flatMap(flow -> flow.writtenType().stream())
        .map(type -> RowMapper.of(type, named).type())
        .toList();
  }

  private static LogicalType merge(LogicalType one, LogicalType other, String path) {
    if (one instanceof RowType first && other instanceof RowType second) {
      List<RowType.RowField> fields = new ArrayList<>(first.getFields());
      for (RowType.RowField field : second.getFields()) {
        int known = KeyColumns.indexOf(first, field.getName());
        if (known < 0) {
          fields.add(field);
        } else {
          String name = fields.get(known).getName();
          fields.set(
              known,
              new RowType.RowField(
                  name,
                  merge(first.getTypeAt(known), field.getType(), ColumnTypes.child(path, name))));
        }
      }
      return new RowType(fields);
    } else if (one instanceof ArrayType first && other instanceof ArrayType second) {
      return new ArrayType(merge(first.getElementType(), second.getElementType(), path));
    } else if (one instanceof MapType first && other instanceof MapType second) {
      return new MapType(
          merge(first.getKeyType(), second.getKeyType(), path),
          merge(first.getValueType(), second.getValueType(), path));
    }
    boolean areAlike =
        one.equals(other)
            || Stream.of(LogicalTypeFamily.EXACT_NUMERIC, LogicalTypeFamily.APPROXIMATE_NUMERIC)
                .anyMatch(family -> one.is(family) && other.is(family));
    return LogicalTypeMerging.findCommonType(List.of(one, other))
        .filter(_ -> areAlike)
        .orElseThrow(() ->
            new PipelineException(
                "column '%s' is %s in one flow into the table, and %s in another. Give it one type."
                    .formatted(path, one.asSummaryString(), other.asSummaryString())));
  }

  private Dataset.Table declared(String table) {
    return definition.table(table).orElseThrow();
  }
}
