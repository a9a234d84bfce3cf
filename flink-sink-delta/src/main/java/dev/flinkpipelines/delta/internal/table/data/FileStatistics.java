package dev.flinkpipelines.delta.internal.table.data;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.internal.parquet.ParquetFile;
import dev.flinkpipelines.delta.internal.parquet.Shape;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import io.delta.kernel.types.StructField;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.io.api.Binary;
import org.jspecify.annotations.Nullable;

/**
 * A file's statistics for the log, from the footer that is already in memory. Readers skip files by
 * them, so a bound that cannot be written truly is widened or left out.
 */
final class FileStatistics {
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();
  private static final DateTimeFormatter MILLIS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS", Locale.ROOT);
  private static final int STRING_PREFIX = 32;
  private static final long LAST_MILLISECOND =
      Instant.parse("9999-12-31T23:59:59.999Z").toEpochMilli();

  private final Map<ColumnPath, LogicalType> columns = new LinkedHashMap<>();
  private final boolean marksTightBounds;

  FileStatistics(TableLayout table, Shape.Struct file) {
    marksTightBounds = table.features().contains("deletionVectors");
    String named = table.properties().get("delta.dataSkippingStatsColumns");
    int limit =
        Integer.parseInt(table.properties().getOrDefault("delta.dataSkippingNumIndexedCols", "32"));
    List<Column> all = new ArrayList<>();
    file.fields().stream()
        .filter(field -> !table.isPartitionColumn(field.path()))
        .filter(field ->
            table.rowTrackingColumns().stream()
                .map(StructField::getName)
                .noneMatch(field.path()::equals))
        .forEach(field -> collect(field, List.of(), all));
    // Clustering is done by these bounds, so the protocol demands them whatever the settings say.
    boolean clustered = table.features().contains("clustering");
    for (int i = 0; i < all.size(); i++) {
      Column column = all.get(i);
      boolean wanted =
          clustered
              || (named == null ? limit < 0 || i < limit : isNamed(column.field().path(), named));
      if (wanted && column.field().shape() instanceof Shape.Leaf leaf) {
        columns.put(ColumnPath.get(column.path().toArray(String[]::new)), leaf.type());
      }
    }
  }

  private record Column(List<String> path, Shape.Field field) {}

  private static void collect(Shape.Field field, List<String> parent, List<Column> found) {
    List<String> path = Stream.concat(parent.stream(), Stream.of(field.name())).toList();
    if (field.shape() instanceof Shape.Struct struct) {
      struct.fields().forEach(child -> collect(child, path, found));
    } else {
      found.add(new Column(path, field));
    }
  }

  private static boolean isNamed(String path, String names) {
    String column = path.toLowerCase(Locale.ROOT) + ".";
    return Arrays.stream(names.toLowerCase(Locale.ROOT).replace("`", "").split(","))
        .anyMatch(name -> column.startsWith(name.strip() + "."));
  }

  String toJson(ParquetFile.Result file) throws IOException {
    Map<ColumnPath, Statistics<?>> merged = new HashMap<>();
    for (BlockMetaData group : file.footer().getBlocks()) {
      for (ColumnChunkMetaData chunk : group.getColumns()) {
        merged
            .computeIfAbsent(chunk.getPath(), _ -> Statistics.createStats(chunk.getPrimitiveType()))
            .mergeStatistics(chunk.getStatistics());
      }
    }
    ObjectNode root = JSON.createObjectNode().put("numRecords", file.rows());
    List.of("minValues", "maxValues", "nullCount").forEach(root::putObject);
    Set<String> gapped = new HashSet<>();
    for (Map.Entry<ColumnPath, LogicalType> column : columns.entrySet()) {
      Statistics<?> found = requireNonNull(merged.get(column.getKey()));
      put(root, "nullCount", column.getKey(), found.getNumNulls());
      // delta-rs skips the nulls of a struct that has no object here, even an empty one.
      parent(root, "minValues", column.getKey());
      parent(root, "maxValues", column.getKey());
      if ((found.hasNonNullValue() || found.getNanCount() > 0)
          && !column.getValue().isAnyOf(LogicalTypeRoot.BOOLEAN, LogicalTypeRoot.VARBINARY)) {
        for (boolean upper : List.of(false, true)) {
          String kind = upper ? "maxValues" : "minValues";
          Object bound = bound(found, column.getValue(), upper);
          if (bound == null) {
            gapped.add(kind);
          } else {
            put(root, kind, column.getKey(), bound);
          }
        }
      }
    }
    // delta-rs reads a bound that is missing beside others as "no row matches".
    root.remove(gapped);
    if (marksTightBounds) {
      root.put("tightBounds", true);
    }
    return JSON.writeValueAsString(root);
  }

  private static void put(ObjectNode root, String kind, ColumnPath path, Object value) {
    parent(root, kind, path).putPOJO(path.toArray()[path.size() - 1], value);
  }

  /** Finds or adds the object that a column's entry belongs in. */
  private static ObjectNode parent(ObjectNode root, String kind, ColumnPath path) {
    ObjectNode parent = root.withObjectProperty(kind);
    String[] names = path.toArray();
    for (int i = 0; i < names.length - 1; i++) {
      parent = parent.withObjectProperty(names[i]);
    }
    return parent;
  }

  private static @Nullable Object bound(Statistics<?> values, LogicalType type, boolean upper) {
    if (values.getNanCount() > 0) {
      // Spark orders NaN above every number. delta-rs takes it to be unordered: under a maximum of
      // NaN it finds no number, and it counts a NaN in with whatever passes the minimum.
      return upper ? null : Double.NEGATIVE_INFINITY;
    }
    Object value = upper ? values.genericGetMax() : values.genericGetMin();
    return switch (type.getTypeRoot()) {
      case TINYINT, SMALLINT, INTEGER, BIGINT -> value;
      // A float is written as the double that equals it, which every reader parses back exactly.
      case FLOAT, DOUBLE -> ((Number) value).doubleValue();
      case DECIMAL ->
          new BigDecimal(
              value instanceof Binary bytes
                  ? new BigInteger(bytes.getBytes())
                  : BigInteger.valueOf(((Number) value).longValue()),
              ((DecimalType) type).getScale());
      case DATE -> date(LocalDate.ofEpochDay((Integer) value));
      case TIMESTAMP_WITHOUT_TIME_ZONE -> time((Long) value, upper, "");
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> time((Long) value, upper, "Z");
      case VARCHAR -> text((Binary) value, upper);
      default -> null;
    };
  }

  private static @Nullable String date(LocalDate date) {
    return Partitions.isPortable(date) ? date.toString() : null;
  }

  /**
   * The log holds milliseconds, so the bounds are rounded outwards. The last millisecond of 9999 is
   * cut instead, as the protocol lets every maximum be.
   */
  private static @Nullable String time(long micros, boolean upper, String zone) {
    long millis = Math.floorDiv(micros, 1000);
    millis += upper && micros % 1000 != 0 && millis != LAST_MILLISECOND ? 1 : 0;
    LocalDateTime time = LocalDateTime.ofInstant(Instant.ofEpochMilli(millis), ZoneOffset.UTC);
    return Partitions.isPortable(time.toLocalDate()) ? MILLIS.format(time) + zone : null;
  }

  private static @Nullable String text(Binary utf8, boolean upper) {
    String text;
    try {
      text = UTF_8.newDecoder().decode(utf8.toByteBuffer()).toString();
    } catch (CharacterCodingException notText) {
      return null;
    }
    if (text.codePointCount(0, text.length()) <= STRING_PREFIX) {
      return text;
    }
    int end = text.offsetByCodePoints(0, STRING_PREFIX);
    if (!upper) {
      return text.substring(0, end);
    }
    return text.codePointAt(end) == Character.MAX_CODE_POINT
        ? null
        : text.substring(0, end) + Character.toString(Character.MAX_CODE_POINT);
  }
}
