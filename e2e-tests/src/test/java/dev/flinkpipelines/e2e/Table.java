package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.testing.local.DeltaReader;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A local Delta table, as a reader and another writer see it. */
record Table(String path) {
  static final ObjectMapper JSON = new ObjectMapper();

  DeltaSink sink() {
    return DeltaSink.path(path);
  }

  List<Map<String, Object>> rows() throws IOException {
    List<Map<String, Object>> rows = new ArrayList<>();
    if (version() >= 0) {
      DeltaReader.read(path, rows::add);
    }
    return rows;
  }

  /** Returns each row's values as text, sorted. */
  List<String> lines() throws IOException {
    return rows().stream().map(row -> row.values().toString()).sorted().toList();
  }

  /** Returns how often a full refresh has emptied it. */
  long resets() throws IOException {
    return actions("commitInfo").stream()
        .filter(commit -> commit.path("operation").asText().equals("REPLACE TABLE"))
        .count();
  }

  /** Returns the column {@code value}, sorted. */
  List<Long> numbers() throws IOException {
    return rows().stream().map(row -> (Long) row.get("value")).sorted().toList();
  }

  void awaitNumbers(long count) {
    Rig.eventually(() -> assertThat(numbers()).isEqualTo(Rig.numbers(count)));
  }

  List<String> log() {
    return Arrays.stream(
            Objects.requireNonNullElse(new File(path, "_delta_log").list(), new String[0]))
        .sorted()
        .toList();
  }

  long version() {
    return log().stream()
        .filter(name -> name.matches("\\d+\\.json"))
        .mapToLong(name -> Long.parseLong(name.substring(0, 20)))
        .max()
        .orElse(-1);
  }

  Path commitFile(long version) {
    return Path.of(path, "_delta_log", "%020d.json".formatted(version));
  }

  /** Returns the versions that have a checkpoint, in order. */
  List<Long> checkpoints() {
    return log().stream()
        .filter(name -> name.matches("\\d+\\.checkpoint\\..*"))
        .map(name -> Long.parseLong(name.substring(0, 20)))
        .distinct()
        .toList();
  }

  static void age(Path file, int days) throws IOException {
    Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofDays(days))));
  }

  /** Returns all actions of a kind in the commits that remain, oldest first. */
  List<ObjectNode> actions(String kind) throws IOException {
    List<ObjectNode> actions = new ArrayList<>();
    for (String name : log()) {
      for (String line :
          name.matches("\\d+\\.json")
              ? Files.readAllLines(Path.of(path, "_delta_log", name))
              : List.<String>of()) {
        if (JSON.readTree(line).get(kind) instanceof ObjectNode action) {
          actions.add(action);
        }
      }
    }
    return actions;
  }

  /** Commits these lines as the next version, as another engine would. */
  void commit(String... actions) throws IOException {
    Files.createDirectories(Path.of(path, "_delta_log"));
    Path staged = Files.write(Path.of(path, UUID.randomUUID() + ".tmp"), List.of(actions));
    Files.createLink(commitFile(version() + 1), staged);
    Files.delete(staged);
  }

  /** Creates the table or changes its metadata. Columns are made by {@link #column}. */
  Table define(Map<String, String> properties, String... columns) throws IOException {
    return define("\"minReaderVersion\":1,\"minWriterVersion\":4", properties, columns);
  }

  private Table define(String protocol, Map<String, String> properties, String... columns)
      throws IOException {
    ObjectNode metadata =
        JSON.createObjectNode()
            .put(
                "id",
                version() < 0
                    ? UUID.randomUUID().toString()
                    : actions("metaData").get(0).get("id").asText());
    metadata
        .put("schemaString", struct(columns))
        .putPOJO("configuration", properties)
        .putPOJO("partitionColumns", List.of())
        .putPOJO("format", Map.of("provider", "parquet", "options", Map.of()));
    commit(
        "{\"protocol\":{" + protocol + "}}",
        "{\"metaData\":" + JSON.writeValueAsString(metadata) + "}");
    return this;
  }

  /** Creates a table that can take upserts. */
  Table defineKeyed(String... columns) throws IOException {
    return define(
        """
        "minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["deletionVectors"],"writerFeatures":["deletionVectors"]\
        """,
        Map.of("delta.enableDeletionVectors", "true"),
        columns);
  }

  static String struct(String... columns) {
    return "{\"type\":\"struct\",\"fields\":[" + String.join(",", columns) + "]}";
  }

  static String column(String name, String type) {
    return column(name, type, true, "{}");
  }

  static String column(String name, String type, boolean nullable, String metadata) {
    return "{\"name\":\"%s\",\"type\":%s,\"nullable\":%s,\"metadata\":%s}"
        .formatted(name, type.startsWith("{") ? type : '"' + type + '"', nullable, metadata);
  }

  /** Returns a source's options for this table, with more given as {@code key=value}. */
  Map<String, String> options(String... more) {
    Map<String, String> options = new HashMap<>(Map.of("path", path));
    Stream.of(more)
        .map(option -> option.split("=", 2))
        .forEach(parts -> options.put(parts[0], parts[1]));
    return options;
  }

  /** Commits the removal of whole files, with no more about them than old writers say. */
  void remove(List<ObjectNode> adds) throws IOException {
    commit(
        adds.stream()
            .map(add -> "{\"remove\":{\"path\":" + add.get("path") + ",\"dataChange\":true}}")
            .toArray(String[]::new));
  }

  /** Adds files with large statistics, which are all links to the table's last. */
  void multiplyLastFile(int folders, int filesEach) throws IOException {
    ObjectNode add = actions("add").getLast();
    Path links = Files.createDirectory(Path.of(path, "links"));
    for (int file = 0; file < filesEach; file++) {
      Files.createLink(links.resolve("f" + file), Path.of(path, add.get("path").asText()));
    }
    add.put("stats", "{\"minValues\":{\"unused\":\"" + "x".repeat(1000) + "\"}}");
    for (int folder = 0; folder < folders; folder++) {
      String name =
          Files.createSymbolicLink(Path.of(path, UUID.randomUUID().toString()), links)
              .getFileName()
              .toString();
      commit(
          IntStream.range(0, filesEach)
              .mapToObj(file -> "{\"add\":" + add.put("path", name + "/f" + file) + "}")
              .toArray(String[]::new));
    }
  }
}
