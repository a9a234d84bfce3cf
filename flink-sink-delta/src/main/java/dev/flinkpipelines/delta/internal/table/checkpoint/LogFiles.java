package dev.flinkpipelines.delta.internal.table.checkpoint;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.internal.parquet.FileCalendar;
import dev.flinkpipelines.delta.internal.table.storage.StoredParquet;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.MessageColumnIO;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/** Reads the actions in a commit or a checkpoint of any form. Statistics come as JSON. */
public final class LogFiles {
  /** Marks an {@code add} whose statistics had a value that JSON cannot hold. */
  static final String LOST_STATISTICS = "lostStatistics";

  private static final String SIDECAR = "sidecar";

  private LogFiles() {}

  /** Reads the actions of some kinds, also from the sidecars that the file names. */
  public static void read(TableStore store, FileStatus file, Set<String> kinds, Actions actions)
      throws IOException {
    List<FileStatus> sidecars = new ArrayList<>();
    ThrowingConsumer<JsonNode, IOException> rows =
        row -> {
          for (Map.Entry<String, JsonNode> column : row.properties()) {
            if (column.getValue() instanceof ObjectNode action) {
              if (kinds.contains(column.getKey())) {
                actions.accept(column.getKey(), action);
              } else if (column.getKey().equals(SIDECAR)) {
                sidecars.add(sidecar(file, action));
              }
            }
          }
        };
    if (file.getPath().endsWith(".json")) {
      readJson(store, file, rows);
    } else {
      readParquet(store, file, kinds, rows);
    }
    for (FileStatus sidecar : sidecars) {
      readParquet(store, sidecar, kinds, rows);
    }
  }

  private static FileStatus sidecar(FileStatus checkpoint, ObjectNode action) {
    var folder = new Path(new Path(checkpoint.getPath()).getParent(), "_sidecars");
    return FileStatus.of(
        new Path(folder, new Path(URI.create(action.path("path").asText()))).toString(),
        action.path("sizeInBytes").asLong(),
        0);
  }

  private static void readJson(
      TableStore store, FileStatus file, ThrowingConsumer<JsonNode, IOException> rows)
      throws IOException {
    try (InputStream in = store.read(file.getPath(), file.getSize()).newStream();
        MappingIterator<JsonNode> lines = Actions.JSON.readerFor(JsonNode.class).readValues(in)) {
      while (lines.hasNextValue()) {
        rows.accept(lines.nextValue());
      }
    }
  }

  private static void readParquet(
      TableStore store,
      FileStatus file,
      Set<String> kinds,
      ThrowingConsumer<JsonNode, IOException> rows)
      throws IOException {
    try (ParquetFileReader reader = StoredParquet.open(store, file.getPath(), file.getSize())) {
      MessageType whole = reader.getFileMetaData().getSchema();
      boolean hasJson =
          nulls(reader, "add.stats") == nulls(reader, "add.path") && nulls(reader, "add.path") >= 0;
      var wanted =
          new MessageType(
              whole.getName(),
              whole.getFields().stream()
                  .filter(column ->
                      kinds.contains(column.getName()) || column.getName().equals(SIDECAR))
                  .map(column -> withoutCopies(column.asGroupType(), hasJson))
                  .toList());
      if (wanted.getFieldCount() == 0) {
        return;
      }
      reader.setRequestedSchema(wanted);
      MessageColumnIO columns = new ColumnIOFactory().getColumnIO(wanted, whole);
      var trees = new JsonRecords(wanted, FileCalendar.of(reader.getFileMetaData()));
      for (PageReadStore pages = reader.readNextRowGroup();
          pages != null;
          pages = reader.readNextRowGroup()) {
        RecordReader<JsonNode> records = columns.getRecordReader(pages, trees);
        for (long left = pages.getRowCount(); left > 0; left--) {
          JsonNode row = records.read();
          if (row.get("add") instanceof ObjectNode add) {
            restoreJsonStatistics(add);
          }
          rows.accept(row);
        }
      }
    }
  }

  /** Returns a column's number of nulls, or -1 if the footer does not tell. */
  private static long nulls(ParquetFileReader reader, String column) {
    return reader.getRowGroups().stream()
        .flatMap(group -> group.getColumns().stream())
        .filter(chunk -> chunk.getPath().toDotString().equals(column))
        .mapToLong(chunk -> chunk.getStatistics().getNumNulls())
        .reduce((one, other) -> one < 0 || other < 0 ? -1 : one + other)
        .orElse(-1);
  }

  private static Type withoutCopies(GroupType action, boolean hasJson) {
    return action.withNewFields(
        action.getFields().stream()
            .filter(field -> !field.getName().equals("partitionValues_parsed"))
            .filter(field -> !(hasJson && field.getName().equals("stats_parsed")))
            .toList());
  }

  private static void restoreJsonStatistics(ObjectNode add) throws IOException {
    JsonNode parsed = add.remove("stats_parsed");
    if (parsed != null && !add.has("stats")) {
      if (removeBinaries(parsed)) {
        add.put(LOST_STATISTICS, true);
      }
      add.put("stats", Actions.JSON.writeValueAsString(parsed));
    }
  }

  /** Returns whether there were any. A variant's bounds are binary. */
  private static boolean removeBinaries(JsonNode statistics) {
    boolean found = false;
    for (Iterator<JsonNode> fields = statistics.elements(); fields.hasNext(); ) {
      JsonNode field = fields.next();
      if (field.isBinary() || field.path("metadata").isBinary()) {
        fields.remove();
        found = true;
      } else {
        found |= removeBinaries(field);
      }
    }
    return found;
  }
}
