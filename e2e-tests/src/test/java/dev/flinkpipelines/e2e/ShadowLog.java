package dev.flinkpipelines.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.delta.kernel.internal.deletionvectors.Base85Codec;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.LocalInputFile;

/** A copy of a table's commits that only Spark checkpoints, to hold our checkpoints against. */
final class ShadowLog {
  private final Table table;
  private final Table shadow;
  private final Set<Long> seen = new HashSet<>();

  ShadowLog(Table table, Table shadow) throws IOException {
    this.table = table;
    this.shadow = shadow;
    Files.createDirectories(shadow.commitFile(0).getParent());
  }

  /** Returns how many checkpoints of ours there were since the last call. */
  int compareNewCheckpoints(List<String> trail) throws IOException {
    List<Long> versions = table.checkpoints();
    for (long version = shadow.version() + 1; version <= table.version(); version++) {
      Files.copy(table.commitFile(version), shadow.commitFile(version));
    }
    int compared = 0;
    for (long version : versions) {
      Path file =
          Path.of(table.path(), "_delta_log", "%020d.checkpoint.parquet".formatted(version));
      // One that was seen before may be old enough for log cleanup to delete it meanwhile.
      if (Files.exists(file) && seen.add(version) && isOurs(file)) {
        Spark.checkpoint(shadow, version);
        assertThat(comparable(Spark.sql("SELECT * FROM parquet.`" + file + "`")))
            .as(() -> "checkpoint " + version + " after\n" + String.join("\n", trail))
            .containsExactlyInAnyOrderElementsOf(
                comparable(
                    Spark.checkpointed(shadow, version).stream().map(JsonNode::toString).toList()));
        compared++;
      }
    }
    return compared;
  }

  private static boolean isOurs(Path checkpoint) throws IOException {
    try (var file = ParquetFileReader.open(new LocalInputFile(checkpoint))) {
      return !file.getFileMetaData()
          .getKeyValueMetaData()
          .containsKey("org.apache.spark.sql.parquet.row.metadata");
    }
  }

  /**
   * Leaves out the order of features, how actions are spread over files, and what the protocol
   * keeps out of tombstones.
   */
  private static List<JsonNode> comparable(List<String> lines) throws IOException {
    List<JsonNode> actions = new ArrayList<>();
    for (String line : lines) {
      JsonNode action = Table.JSON.readTree(line);
      if (action.get("remove") instanceof ObjectNode remove) {
        remove.remove(List.of("stats", "tags"));
      } else if (action.get("checkpointMetadata") instanceof ObjectNode metadata) {
        metadata.remove("tags");
      } else if (action.get("protocol") instanceof ObjectNode protocol) {
        for (String features : List.of("readerFeatures", "writerFeatures")) {
          protocol.put(
              features,
              protocol
                  .path(features)
                  .valueStream()
                  .map(JsonNode::asText)
                  .sorted()
                  .collect(joining(",")));
        }
      } else if (action.get("add") instanceof ObjectNode add && add.has("stats")) {
        add.set("stats", Table.JSON.readTree(add.get("stats").asText()));
      }
      if (!action.has("sidecar")) {
        actions.add(action);
      }
    }
    return actions;
  }

  /** Makes each file that a commit has named so old that only the log keeps VACUUM from it. */
  void ageCommittedFiles() throws IOException {
    for (ObjectNode add : shadow.actions("add")) {
      List<String> files = new ArrayList<>(List.of(URI.create(add.get("path").asText()).getPath()));
      String vector = add.at("/deletionVector/pathOrInlineDv").asText();
      if (!vector.isEmpty()) {
        int id = vector.length() - Base85Codec.ENCODED_UUID_LENGTH;
        files.add(
            vector.substring(0, id)
                + "/deletion_vector_"
                + Base85Codec.decodeUUID(vector.substring(id))
                + ".bin");
      }
      for (String file : files) {
        Table.age(Path.of(table.path(), file), 8);
      }
    }
  }

  int compactions() throws IOException {
    return (int)
        shadow.actions("commitInfo").stream()
            .filter(commit ->
                commit.get("operation").asText().equals("OPTIMIZE")
                    && commit.get("engineInfo").asText().startsWith("Kernel"))
            .count();
  }
}
