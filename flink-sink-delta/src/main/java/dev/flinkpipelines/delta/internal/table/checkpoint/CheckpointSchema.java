package dev.flinkpipelines.delta.internal.table.checkpoint;

import static io.delta.kernel.types.BooleanType.BOOLEAN;
import static io.delta.kernel.types.IntegerType.INTEGER;
import static io.delta.kernel.types.LongType.LONG;
import static io.delta.kernel.types.StringType.STRING;

import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.BinaryType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** A checkpoint's columns, as PROTOCOL.md and the table's properties have them. */
record CheckpointSchema(TableLayout table) {
  private static final MapType STRINGS = new MapType(STRING, STRING, true);
  private static final ArrayType NAMES = new ArrayType(STRING, true);

  /** What an {@code add} and a {@code remove} have in common. */
  private static final StructType FILE =
      new StructType()
          .add("path", STRING)
          .add("partitionValues", STRINGS)
          .add("size", LONG)
          .add("dataChange", BOOLEAN)
          .add(
              "deletionVector",
              new StructType()
                  .add("storageType", STRING)
                  .add("pathOrInlineDv", STRING)
                  .add("offset", INTEGER)
                  .add("sizeInBytes", INTEGER)
                  .add("cardinality", LONG))
          .add("baseRowId", LONG)
          .add("defaultRowCommitVersion", LONG);

  private static final StructType METADATA =
      new StructType()
          .add("id", STRING)
          .add("name", STRING)
          .add("description", STRING)
          .add("format", new StructType().add("provider", STRING).add("options", STRINGS))
          .add("schemaString", STRING)
          .add("partitionColumns", NAMES)
          .add("configuration", STRINGS)
          .add("createdTime", LONG);

  private static final StructType PROTOCOL =
      new StructType()
          .add("minReaderVersion", INTEGER)
          .add("minWriterVersion", INTEGER)
          .add("readerFeatures", NAMES)
          .add("writerFeatures", NAMES);

  boolean hasJsonStatistics() {
    return Boolean.parseBoolean(
        table.properties().getOrDefault("delta.checkpoint.writeStatsAsJson", "true"));
  }

  /** Spark writes structs unless told not to, so turning off JSON alone leaves it statistics. */
  boolean hasStructs() {
    return Boolean.parseBoolean(
        table
            .properties()
            .getOrDefault(
                "delta.checkpoint.writeStatsAsStruct", String.valueOf(!hasJsonStatistics())));
  }

  boolean isV2() {
    return table.features().contains("v2Checkpoint")
        && "v2".equalsIgnoreCase(table.properties().get("delta.checkpointPolicy"));
  }

  StructType columns() {
    StructType columns =
        new StructType()
            .add(
                "txn",
                new StructType().add("appId", STRING).add("version", LONG).add("lastUpdated", LONG))
            .add("add", add())
            .add("remove", FILE.add("deletionTimestamp", LONG).add("extendedFileMetadata", BOOLEAN))
            .add("metaData", METADATA)
            .add("protocol", PROTOCOL)
            .add(
                "domainMetadata",
                new StructType()
                    .add("domain", STRING)
                    .add("configuration", STRING)
                    .add("removed", BOOLEAN));
    return isV2()
        ? columns.add(
            "checkpointMetadata", new StructType().add("version", LONG).add("tags", STRINGS))
        : columns;
  }

  private StructType add() {
    StructType add =
        FILE.add("modificationTime", LONG).add("tags", STRINGS).add("clusteringProvider", STRING);
    add = hasJsonStatistics() ? add.add("stats", STRING) : add;
    return hasStructs()
        ? add.add("partitionValues_parsed", mirror(partitions(), Optional::of))
            .add("stats_parsed", statistics())
        : add;
  }

  List<StructField> partitions() {
    return table.partitionColumns().stream().map(table::column).toList();
  }

  StructType statistics() {
    List<StructField> stored =
        table.schema().fields().stream()
            .filter(column -> !table.isPartitionColumn(column.getName()))
            .toList();
    StructType bounds =
        mirror(
            stored,
            type ->
                Optional.of(type)
                    .filter(_ ->
                        !(type instanceof BinaryType) && DeltaTypes.leafToFlink(type).isPresent()));
    return new StructType()
        .add("numRecords", LONG)
        .add("minValues", bounds)
        .add("maxValues", bounds)
        .add("nullCount", mirror(stored, _ -> Optional.of(LONG)))
        .add("tightBounds", BOOLEAN);
  }

  /** Returns columns under their physical names, with other types or none for what is no struct. */
  private StructType mirror(
      List<StructField> columns, Function<DataType, Optional<DataType>> leaves) {
    return new StructType(
        columns.stream()
            .flatMap(column ->
                (column.getDataType() instanceof StructType struct
                        ? Optional.<DataType>of(mirror(struct.fields(), leaves))
                        : leaves.apply(column.getDataType()))
                    .map(type -> new StructField(table.physicalName(column), type, true)).stream())
            .toList());
  }
}
