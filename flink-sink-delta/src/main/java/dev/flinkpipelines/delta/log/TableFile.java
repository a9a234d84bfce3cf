package dev.flinkpipelines.delta.log;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.delta.kernel.Snapshot;
import io.delta.kernel.data.Row;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.ScanImpl;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.internal.actions.DeletionVectorDescriptor;
import io.delta.kernel.internal.actions.SingleAction;
import io.delta.kernel.internal.data.DelegateRow;
import io.delta.kernel.internal.data.GenericRow;
import io.delta.kernel.internal.deletionvectors.Base85Codec;
import io.delta.kernel.internal.deletionvectors.DeletionVectorUtils;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.internal.util.VectorUtils;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * A file of a table with its deletion vector, as an {@code add} action. Kernel's builders for those
 * are internal, and would round or garble statistics and partition values.
 */
public final class TableFile {
  private static final StructType SCHEMA = AddFile.FULL_SCHEMA;
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private final AddFile add;

  private TableFile(Row add) {
    this.add = new AddFile(add);
  }

  public static TableFile of(DataFile file) {
    return new TableFile(
        new GenericRow(
            SCHEMA,
            Map.of(
                SCHEMA.indexOf("path"), file.uri(),
                SCHEMA.indexOf("partitionValues"),
                    VectorUtils.stringStringMapValue(file.partitionValues()),
                SCHEMA.indexOf("size"), file.size(),
                SCHEMA.indexOf("modificationTime"), file.modificationTime(),
                SCHEMA.indexOf("dataChange"), true,
                SCHEMA.indexOf("stats"), file.statistics())));
  }

  /** Returns those of a snapshot's files that pass a test. */
  public static List<TableFile> list(Snapshot snapshot, Engine engine, Predicate<TableFile> test)
      throws IOException {
    List<TableFile> files = new ArrayList<>();
    try (CloseableIterator<Row> rows =
        Utils.intoRows(((ScanImpl) snapshot.getScanBuilder().build()).getScanFiles(engine, true))) {
      rows.map(row -> new TableFile(row.getStruct(InternalScanFileUtils.ADD_FILE_ORDINAL)))
          .filter(test::test)
          .forEachRemaining(files::add);
    }
    return files;
  }

  /** Returns the path as the log spells it, which identifies the file. */
  public String uri() {
    return add.getPath();
  }

  public String location(String table) {
    return new org.apache.hadoop.fs.Path(
            new org.apache.hadoop.fs.Path(table), new org.apache.hadoop.fs.Path(URI.create(uri())))
        .toString();
  }

  public long size() {
    return add.getSize();
  }

  public long modificationTime() {
    return add.getModificationTime();
  }

  public Map<String, @Nullable String> partitionValues() {
    return VectorUtils.toJavaMap(add.getPartitionValues());
  }

  /** Returns the statistics, which are empty if the file has none. */
  public ObjectNode statistics() {
    try {
      return JSON.readTree(add.getStatsJson().orElse("{}")) instanceof ObjectNode statistics
          ? statistics
          : JSON.createObjectNode();
    } catch (JacksonException unreadable) {
      return JSON.createObjectNode();
    }
  }

  public long deletedCount() {
    return add.getDeletionVector().map(DeletionVectorDescriptor::getCardinality).orElse(0L);
  }

  public RoaringBitmap deletedRows(Engine engine, String table) {
    var rows = new RoaringBitmap();
    add.getDeletionVector()
        .ifPresent(vector ->
            Arrays.stream(
                    DeletionVectorUtils.loadNewDvAndBitmap(engine, table, vector)._2.toArray())
                .forEach(row -> rows.add(Math.toIntExact(row))));
    return rows;
  }

  /** Returns this file with a vector in place of its own, and with bounds that may now be wide. */
  TableFile withDeletions(UUID vectorFile, int offset, int size, long deleted, long rows)
      throws IOException {
    var vector =
        new DeletionVectorDescriptor(
            "u", Base85Codec.encodeUUID(vectorFile), Optional.of(offset), size, deleted);
    return with(
        Map.of(
            "deletionVector",
            vector.toRow(),
            "stats",
            JSON.writeValueAsString(
                statistics().put("numRecords", rows).put("tightBounds", false))));
  }

  Row addAction(boolean changesData) {
    return SingleAction.createAddFileSingleAction(
        with(Map.of("dataChange", changesData)).add.toRow());
  }

  Row removeAction(boolean changesData) {
    return SingleAction.createRemoveFileSingleAction(
        add.toRemoveFileRow(changesData, Optional.of(System.currentTimeMillis())));
  }

  private TableFile with(Map<String, Object> fields) {
    Map<Integer, Object> byPosition = new HashMap<>();
    fields.forEach((name, value) -> byPosition.put(add.toRow().getSchema().indexOf(name), value));
    return new TableFile(new DelegateRow(add.toRow(), byPosition));
  }
}
