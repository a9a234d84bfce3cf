package dev.flinkpipelines.e2e;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.testing.local.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** One Spark session with Delta Lake for all tests, in a JVM of its own. */
final class Spark {
  private static ChildJvm shell;

  private Spark() {}

  /** Returns a statement's rows as {@code to_json} gives them. */
  static synchronized List<String> sql(String statement) throws IOException {
    if (shell == null) {
      // Tiny tables repay neither VACUUM's 10,000 tasks nor, short of a long walk, the C2 compiler.
      shell =
          ChildJvm.spark(
              Rig.PROJECT,
              "SparkShell",
              "-XX:TieredStopAtLevel=" + (System.getProperty("steps") == null ? 1 : 4),
              "-XX:ReservedCodeCacheSize=512m",
              "-Dspark.sql.sources.parallelPartitionDiscovery.parallelism=2");
    }
    return shell.ask(statement);
  }

  /** Runs a statement under settings, each given as {@code key = value}. */
  static synchronized List<String> sql(String statement, String... settings) throws IOException {
    try {
      for (String setting : settings) {
        sql("SET " + setting);
      }
      return sql(statement);
    } finally {
      for (String setting : settings) {
        sql("RESET " + setting.replaceFirst(" =.*", ""));
      }
    }
  }

  static synchronized void stop() {
    shell.close();
    shell = null;
  }

  static void checkpoint(Table table, long version) throws IOException {
    sql("CHECKPOINT '" + table.path() + "' AT " + version);
  }

  /** Returns all actions of a table's checkpoint, with those of the sidecars that Spark names. */
  static List<JsonNode> checkpointed(Table table, long version) throws IOException {
    List<JsonNode> actions = new ArrayList<>();
    try (Stream<Path> log = Files.walk(Path.of(table.path(), "_delta_log"))) {
      String prefix = "%020d.checkpoint".formatted(version);
      for (Path file :
          log.filter(file -> file.getFileName().toString().startsWith(prefix)).toList()) {
        for (String line :
            file.toString().endsWith(".json")
                ? Files.readAllLines(file)
                : sql("SELECT * FROM parquet.`" + file + "`")) {
          actions.add(Table.JSON.readTree(line));
        }
      }
    }
    return actions;
  }

  static String name(Table table) {
    return "delta.`" + table.path() + "`";
  }

  /** Returns the first column, which must be a whole number. */
  static List<Long> numbers(String query) throws IOException {
    List<Long> numbers = new ArrayList<>();
    for (String row : sql(query)) {
      numbers.add(Table.JSON.readTree(row).elements().next().asLong());
    }
    return numbers.stream().sorted().toList();
  }
}
