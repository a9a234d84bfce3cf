package dev.flinkpipelines.delta.internal.source;

import dev.flinkpipelines.delta.internal.parquet.WantedField;
import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.element.ElementMaker;
import dev.flinkpipelines.internal.row.ColumnTypes;
import io.delta.kernel.Snapshot;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampType;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;

/**
 * A source's element type, matched to one version of its table.
 *
 * @param files reads the columns that {@code elements} takes
 * @param changeFiles reads those too, and then the kind of change
 */
record ReadSchema<T>(
    String tablePath,
    TableLayout layout,
    long version,
    ElementMaker<T> elements,
    FileReader files,
    FileReader changeFiles) {
  static final String CHANGE_TYPE = "_change_type";
  static final String COMMIT_VERSION = "_commit_version";
  static final String COMMIT_TIMESTAMP = "_commit_timestamp";

  static final List<StructField> CHANGE_COLUMNS =
      List.of(
          new StructField(CHANGE_TYPE, StringType.STRING, false),
          new StructField(COMMIT_VERSION, LongType.LONG, false),
          new StructField(COMMIT_TIMESTAMP, TimestampType.TIMESTAMP, false));

  static <T> ReadSchema<T> of(TypeInformation<T> type, Snapshot snapshot, SourceTable table) {
    TableLayout layout = TableLayout.of(snapshot);
    boolean isChangeFeed = table.options().get(ReadOptions.CHANGE_FEED);
    TableLayout offered =
        !isChangeFeed
            ? layout
            : layout.only(
                Stream.concat(layout.schema().fields().stream(), CHANGE_COLUMNS.stream()).toList());
    if (isChangeFeed
        && CHANGE_COLUMNS.stream().anyMatch(column -> layout.hasColumn(column.getName()))) {
      throw new PipelineException(
          "it has a column with a name that the change feed uses, such as '_change_type'. Rename"
              + " it, or read without 'readChangeFeed'.");
    }
    var elements = new ElementMaker<>(type, (RowType) DeltaTypes.readable(offered.schema()));
    List<RowType.RowField> columns = elements.columns().getFields();
    boolean decodesText = type.getTypeClass() != RowData.class;
    var files = new FileReader(snapshot.getPath(), table.store(), offered, columns, decodesText);
    return new ReadSchema<>(
        snapshot.getPath(),
        layout,
        snapshot.getVersion(),
        elements,
        files,
        !isChangeFeed
            ? files
            : new FileReader(
                snapshot.getPath(),
                table.store(),
                offered,
                Stream.concat(
                        columns.stream(),
                        Stream.of(new RowType.RowField(CHANGE_TYPE, VarCharType.STRING_TYPE)))
                    .toList(),
                decodesText));
  }

  /**
   * Returns the name in files of each of a table's columns and fields, by its path in lower case.
   */
  static Map<String, String> physicalNames(TableLayout layout) {
    Map<String, String> names = new TreeMap<>();
    collect(layout, layout.schema(), "", names);
    return names;
  }

  private static void collect(
      TableLayout layout, DataType type, String path, Map<String, String> names) {
    switch (type) {
      case StructType struct ->
          struct
              .fields()
              .forEach(field -> {
                String child = ColumnTypes.child(path, field.getName().toLowerCase(Locale.ROOT));
                names.put(child, layout.physicalName(field));
                collect(layout, field.getDataType(), child, names);
              });
      case ArrayType array -> collect(layout, array.getElementType(), path, names);
      case MapType map -> collect(layout, map.getValueType(), path, names);
      default -> {}
    }
  }

  /**
   * Refuses a schema in which a name that is read stands for other data than it did. Older files
   * would give nulls.
   */
  void requireSameColumns(Map<String, String> earlier) {
    Map<String, String> now = physicalNames(layout);
    paths(files.fields())
        .forEach(path -> {
          String key = path.toLowerCase(Locale.ROOT);
          if (earlier.containsKey(key) && !earlier.get(key).equalsIgnoreCase(now.get(key))) {
            throw new PipelineException(
                "column '%s' was dropped or renamed and another has its name now, or column mapping was removed. Files from before and after that cannot be read as one stream. %s"
                    .formatted(path, SourceTable.START_ANEW));
          }
        });
  }

  private static Stream<String> paths(List<WantedField> fields) {
    return fields.stream()
        .flatMap(field -> Stream.concat(Stream.of(field.path()), paths(field.children())));
  }
}
