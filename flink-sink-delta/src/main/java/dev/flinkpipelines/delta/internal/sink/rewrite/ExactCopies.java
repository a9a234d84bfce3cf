package dev.flinkpipelines.delta.internal.sink.rewrite;

import dev.flinkpipelines.delta.internal.parquet.FileCalendar;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;

/** Tells whether a rewrite gives every reader the same values as the file did. */
final class ExactCopies {
  private ExactCopies() {}

  /** Partition values that files must hold are instants there, and the others stay text. */
  static boolean arePossible(TableLayout verbatim, Map<String, String> partition) {
    return verbatim.partitionColumns().stream()
        .map(verbatim::column)
        .noneMatch(column ->
            TableLayout.lacksZone(
                column, partition.getOrDefault(verbatim.physicalName(column), "")));
  }

  static boolean arePossible(ParquetMetadata footer) {
    FileMetaData file = footer.getFileMetaData();
    FileCalendar calendar = FileCalendar.of(file);
    boolean isGregorian =
        FileCalendar.isStated(file)
            && !calendar.hasLegacyDates()
            && !calendar.hasLegacyTimestamps();
    return isReadExactly(file.getSchema())
        && (isGregorian
            || footer.getBlocks().stream()
                .flatMap(group -> group.getColumns().stream())
                .noneMatch(ExactCopies::mayBeOld));
  }

  /**
   * Readers disagree on old days in any other calendar, so no copy could satisfy them all. INT96
   * has no bounds, and outside Spark it may hold nanoseconds too.
   */
  private static boolean mayBeOld(ColumnChunkMetaData chunk) {
    Statistics<?> bounds = chunk.getStatistics();
    if (bounds.getNumNulls() == chunk.getValueCount()) {
      return false;
    }
    return switch (chunk.getPrimitiveType().getLogicalTypeAnnotation()) {
      case DateLogicalTypeAnnotation _ ->
          !bounds.hasNonNullValue()
              || (Integer) bounds.genericGetMin() < FileCalendar.FIRST_COMMON_DAY;
      case TimestampLogicalTypeAnnotation time when time.isAdjustedToUTC() ->
          !bounds.hasNonNullValue()
              || Instant.EPOCH
                  .plus((Long) bounds.genericGetMin(), ChronoUnit.valueOf(time.getUnit().name()))
                  .isBefore(FileCalendar.FIRST_COMMON_INSTANT);
      case null, default ->
          chunk.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.INT96;
    };
  }

  private static boolean isReadExactly(Type type) {
    boolean isPlain =
        switch (type.getLogicalTypeAnnotation()) {
          case TimestampLogicalTypeAnnotation time ->
              time.getUnit() != LogicalTypeAnnotation.TimeUnit.NANOS;
          case IntLogicalTypeAnnotation number -> number.isSigned();

          case null, default -> true;
        };
    return isPlain
        && (type.isPrimitive()
            || type.asGroupType().getFields().stream().allMatch(ExactCopies::isReadExactly));
  }
}
