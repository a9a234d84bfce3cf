package dev.flinkpipelines.delta.internal.table.schema;

import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.log.TableProperties;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.Snapshot;
import io.delta.kernel.types.FieldMetadata;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampType;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * What a reader or writer must know of a table.
 *
 * @param features the table features that its protocol supports
 */
public record TableLayout(
    StructType schema,
    List<String> partitionColumns,
    Map<String, String> properties,
    Set<String> features) {
  static final String PHYSICAL_NAME = "delta.columnMapping.physicalName";

  public static TableLayout of(Snapshot snapshot) {
    return new TableLayout(
        snapshot.getSchema(),
        snapshot.getPartitionColumnNames(),
        snapshot.getTableProperties(),
        KernelInternals.features(snapshot));
  }

  public boolean mapsColumns() {
    return !properties
        .getOrDefault(TableProperties.COLUMN_MAPPING, "none")
        .equalsIgnoreCase("none");
  }

  public boolean isEnabled(String property) {
    return Boolean.parseBoolean(properties.get(property));
  }

  /**
   * Returns whether rows can be read and written again whole. Other writers may shred variants,
   * which we cannot read.
   */
  public boolean allowsCopies() {
    return DeltaTypes.toFlink(schema)
        .filter(row ->
            features.stream().noneMatch(feature -> feature.startsWith("variantShredding"))
                || !LogicalTypeChecks.hasNested(row, type -> type.is(LogicalTypeRoot.VARIANT)))
        .isPresent();
  }

  public boolean hasChangeFeed() {
    return isEnabled("delta.enableChangeDataFeed");
  }

  public boolean tracksRows() {
    return isEnabled(TableProperties.ROW_TRACKING);
  }

  /**
   * Returns the hidden columns in which files keep the ids and commit versions of rows that were
   * moved, if it tracks them.
   */
  public List<StructField> rowTrackingColumns() {
    return Stream.of("RowId", "RowCommitVersion")
        .filter(_ -> tracksRows())
        .map(kind -> properties.get("delta.rowTracking.materialized" + kind + "ColumnName"))
        .map(name -> new StructField(name, LongType.LONG, true))
        .toList();
  }

  /** Returns the layout of files that have more columns after the table's. */
  public TableLayout plus(List<StructField> more) {
    return new TableLayout(
        new StructType(Stream.concat(schema.fields().stream(), more.stream()).toList()),
        partitionColumns,
        properties,
        features);
  }

  /** Returns the column of a name, in any case. */
  public StructField column(String name) {
    return schema.fields().stream()
        .filter(field -> field.getName().equalsIgnoreCase(name))
        .findAny()
        .orElseThrow(
            () -> new PipelineException("the table no longer has the column '" + name + "'."));
  }

  /** Returns the layout of a file that holds these of the table's columns and nothing else. */
  public TableLayout only(List<StructField> columns) {
    return new TableLayout(new StructType(columns), List.of(), properties, Set.of());
  }

  /**
   * Returns the layout under which stored rows are written again as they are: with no length to pad
   * text to, and with partition values as their text where files do not hold them.
   */
  public TableLayout verbatim() {
    StructType unlimited =
        DeltaTypes.withFields(
            schema,
            field ->
                field.withNewMetadata(
                    FieldMetadata.builder()
                        .fromMetadata(field.getMetadata())
                        .remove(SchemaMatch.CHARACTER_TYPE)
                        .build()));
    List<StructField> columns =
        unlimited.fields().stream()
            .map(column ->
                isPartitionColumn(column.getName()) && !storesPartitionColumns()
                    ? column.withDataType(StringType.STRING)
                    : column)
            .toList();
    return new TableLayout(new StructType(columns), partitionColumns, properties, features);
  }

  /** Returns whether a partition value is an instant that each reader takes in its own zone. */
  public static boolean lacksZone(StructField column, String text) {
    return column.getDataType() instanceof TimestampType
        && !text.isEmpty()
        && !text.matches(".*(Z|[+-]\\d\\d:\\d\\d)");
  }

  public boolean hasColumn(String name) {
    return schema.fieldNames().stream().anyMatch(name::equalsIgnoreCase);
  }

  public boolean isPartitionColumn(String name) {
    return partitionColumns.stream().anyMatch(name::equalsIgnoreCase);
  }

  /** Returns a column's name in files, statistics and partition values. */
  public String physicalName(StructField field) {
    return mapsColumns() && field.getMetadata().contains(PHYSICAL_NAME)
        ? field.getMetadata().getString(PHYSICAL_NAME)
        : field.getName();
  }

  /** Returns a column's field id, if that and not its name identifies it in files. */
  public OptionalInt fieldId(StructField field) {
    return "id".equalsIgnoreCase(properties.get(TableProperties.COLUMN_MAPPING))
            && field.getMetadata().get("delta.columnMapping.id") instanceof Number id
        ? OptionalInt.of(id.intValue())
        : OptionalInt.empty();
  }

  /** Returns whether files must hold the partition columns too, as Iceberg readers need. */
  boolean storesPartitionColumns() {
    return features.contains("materializePartitionColumns")
        || Stream.of("V1", "V2", "V3")
            .anyMatch(version -> isEnabled("delta.enableIcebergCompat" + version));
  }
}
