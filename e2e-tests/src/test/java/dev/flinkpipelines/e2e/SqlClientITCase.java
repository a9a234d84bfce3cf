package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Flink's own SQL client and cluster, with only the bundle added. */
@Tag("interop")
class SqlClientITCase {
  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  @Test
  void insertsSurviveASavepointAndRestore() throws Exception {
    List<String> flights = Files.readAllLines(Rig.shared(Rig.FLIGHTS));
    Path input = Files.createDirectory(folder.resolve("input"));
    var lake = new Table(folder + "/lake");
    String topic = Broker.topic(2);
    String script =
        """
        CREATE TABLE flights (`date` TIMESTAMP(6), delay INT, distance INT, origin STRING, destination STRING)
          WITH ('connector' = 'filesystem', 'path' = '%s', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601', 'source.monitor-interval' = '200 ms');
        CREATE TABLE lake WITH ('connector' = 'pipelines', 'format' = 'delta', 'path' = '%s') LIKE flights (EXCLUDING OPTIONS);
        CREATE TABLE alerts WITH ('connector' = 'pipelines', 'format' = 'kafka', 'kafka.bootstrap.servers' = '%s', 'topic' = '%s', 'value.format' = 'json') LIKE flights (EXCLUDING OPTIONS);
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO lake SELECT * FROM flights;
          INSERT INTO alerts SELECT * FROM flights;
        END;
        """
            .formatted(input, lake.path(), Broker.KAFKA.servers(), topic);
    String bundle =
        Rig.PROJECT
            .resolve(
                "flink-pipelines-sql/bundle/target/flink-pipelines-sql-bundle-"
                    + System.getProperty("project.version")
                    + "-all.jar")
            .toString();
    try (var cluster =
        new FlinkCluster(
            folder.resolve("cluster"),
            String.join(File.pathSeparator, bundle, FlinkCluster.mavenJars()),
            Map.of("execution.checkpointing.dir", folder.toUri() + "checkpoints"))) {
      cluster.startSession();
      String restore = "";
      for (int rows : List.of(10_000, 20_000)) {
        Files.write(input.resolve(rows + ".jsonl"), flights.subList(rows - 10_000, rows));
        String output =
            cluster.runToEnd(
                "org.apache.flink.table.client.SqlClient",
                List.of(
                    "-hist",
                    folder + "/history",
                    "-f",
                    Files.writeString(folder.resolve("job.sql"), restore + script).toString()));
        assertThat(output).contains("Job ID: ");
        eventually(() -> assertThat(lake.rows().size()).isGreaterThanOrEqualTo(rows));
        restore =
            "SET 'execution.state-recovery.path' = '%s';%n"
                .formatted(
                    cluster
                        .savepoint(output.replaceFirst("(?s).*Job ID: (\\w+).*", "$1"), "stop")
                        .get("location")
                        .asText());
        assertThat(List.of(lake.rows().size(), Broker.records(topic).size())).containsOnly(rows);
      }
      assertThat(
              Broker.values(topic).stream().map(json -> json.replace(".000", "")).sorted().toList())
          .isEqualTo(flights.stream().sorted().toList());
    }
  }
}
