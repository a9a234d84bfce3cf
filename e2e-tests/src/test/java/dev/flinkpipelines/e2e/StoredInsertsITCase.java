package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Restores the savepoints that released versions took of {@code INSERT INTO} statements, with
 * commits pending. Without a compiled plan Flink finds an operator's state by the shape of the job,
 * so the connector must keep that shape. Never replace a fixture. {@code -Dfixture=NAME} adds one.
 */
class StoredInsertsITCase {
  private static final Path FIXTURES = Path.of("src/test/resources/stored-inserts");
  private static final String TOTALS = "SELECT MOD(n, 2), SUM(n) FROM numbers GROUP BY MOD(n, 2)";

  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();

  static String[] fixtures() {
    return FIXTURES.toFile().list();
  }

  private JobClient start() {
    rig.define();
    var sql = StreamTableEnvironment.create(rig.env);
    sql.createTemporaryView("numbers", sql.fromDataStream(feed.in(rig.env)).as("n"));
    String create =
        "CREATE TABLE %s (k BIGINT, `value` BIGINT %s) WITH ('connector' = 'pipelines', 'format' ="
            + " 'delta', 'path' = '%s' %s)";
    String key = ", PRIMARY KEY (k) NOT ENFORCED";
    sql.executeSql(create.formatted("appended", "", rig.path("appended"), ""));
    sql.executeSql(create.formatted("latest", "", rig.path("latest"), ", 'keys' = 'k'"));
    sql.executeSql(create.formatted("by_clause", key, rig.path("by_clause"), ""));
    sql.executeSql(create.formatted("by_option", "", rig.path("by_option"), ", 'keys' = 'k'"));
    return sql.createStatementSet()
        .addInsertSql("INSERT INTO appended SELECT n, n FROM numbers")
        .addInsertSql("INSERT INTO latest SELECT MOD(n, 6), n FROM numbers")
        .addInsertSql("INSERT INTO by_clause " + TOTALS)
        .addInsertSql("INSERT INTO by_option " + TOTALS)
        .execute()
        .getJobClient()
        .orElseThrow();
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void aSavepointIsRestored(String fixture) throws Exception {
    rig.unpack(FIXTURES.resolve(fixture));
    rig.restoring(rig.path("savepoint"));
    feed.upTo(100).end();

    start().getJobExecutionResult().get();

    assertThat(new Table(rig.path("appended")).numbers()).isEqualTo(Rig.numbers(100));
    assertThat(new Table(rig.path("latest")).numbers())
        .isEqualTo(Rig.numbers(100).subList(94, 100));
    assertThat(new Table(rig.path("by_clause")).numbers()).containsExactly(2450L, 2500L);
    assertThat(new Table(rig.path("by_option")).numbers()).containsExactly(2450L, 2500L);
  }

  @Test
  @EnabledIfSystemProperty(named = "fixture", matches = ".+")
  void writeAFixture() throws Exception {
    JobClient job = start();
    feed.upTo(50).awaitRead();
    String savepoint =
        await()
            .ignoreExceptions()
            .until(
                () ->
                    job.triggerSavepoint(rig.folder.toString(), SavepointFormatType.CANONICAL)
                        .get(),
                Objects::nonNull);
    Files.move(Path.of(URI.create(savepoint)), rig.folder.resolve("savepoint"));
    job.cancel().get();
    eventually(() -> assertThat(job.getJobStatus().get().isTerminalState()).isTrue());
    assertThat(new Table(rig.path("appended")).numbers()).isEmpty();
    rig.pack(FIXTURES);
  }
}
