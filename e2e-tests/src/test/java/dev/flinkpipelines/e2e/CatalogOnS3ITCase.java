package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.delta.DeltaSink;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Unity Catalog with its tables on MinIO, behind a proxy that can answer as Databricks does. */
@Tag("interop")
class CatalogOnS3ITCase {
  @AutoClose private static Minio minio;
  @AutoClose private static Catalog catalog;

  @RegisterExtension final Rig rig = new Rig();
  @AutoClose private final HttpProxy proxy;

  CatalogOnS3ITCase() throws IOException {
    proxy = new HttpProxy(catalog.uri());
  }

  @BeforeAll
  static void start(@TempDir Path store, @TempDir Path folder) throws Exception {
    minio = new Minio(store);
    catalog = Catalog.onMinio(folder, minio);
  }

  /** The sink has no credentials but those that the catalog vends. */
  private DeltaSink sink(String table) throws IOException {
    DeltaSink sink = catalog.sink("main.air." + table).catalog(proxy.uri());
    minio.address().forEach(sink::option);
    return sink.option(
        "fs.s3a.aws.credentials.provider",
        "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider");
  }

  private void write(DeltaSink sink, long number) throws Exception {
    rig.write(sink.build(), env -> env.fromData(number));
  }

  private static List<Long> read(String table) throws Exception {
    Map<String, String> options = minio.options();
    options.put("fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem");
    return catalog.numbers(table, options);
  }

  private static List<String> log(String table) throws Exception {
    return minio.list(catalog.describe(table).get("storage_location").asText() + "/_delta_log/");
  }

  private void upsert(String table, int commits) throws Exception {
    var feed = new Feed();
    rig.define(
        sink(table).keys("id").option("delta.logRetentionDuration", "0 seconds").build(),
        env -> feed.in(env).map(n -> new SharedTableITCase.Versioned(n % 30, n)));
    rig.start();
    for (int commit = 1; commit <= commits; commit++) {
      rig.commit(feed, 2L * commit);
      if (commit % 10 == 0) {
        long checkpoints = commit / 10;
        Rig.eventually(() ->
            assertThat(log(table))
                .anyMatch(name -> name.matches("0+" + checkpoints + "\\d\\.checkpoint.*")));
      }
      if (commit == 25) {
        rig.crash(feed);
      }
    }
    rig.run.stop();
    assertThat(read(table)).isEqualTo(numbers(2L * commits).subList(2 * commits - 30, 2 * commits));
  }

  @Test
  void aManagedTableTakesUpsertsPastSeveralCheckpointsAndIsNotMaintainedUnasked() throws Exception {
    proxy.edits =
        body -> body.replaceFirst("(\"allowed-maintenance-operations\":)\\[[^]]*]", "$1[]");

    upsert("unmaintained", 35);

    assertThat(log("unmaintained"))
        .filteredOn(name -> name.matches("\\d+\\.json"))
        .as("no compaction's commit, and none cleaned")
        .hasSize(36);
    assertThat(proxy.agents)
        .isNotEmpty()
        .allSatisfy(agent ->
            assertThat(agent)
                .contains(
                    "FlinkPipelines/"
                        + System.getProperty("project.version").replace("-SNAPSHOT", ""),
                    "Kernel/4."));
  }

  @Test
  void theMaintenanceThatTheCatalogAllowsIsDone() throws Exception {

    upsert("maintained", 24);
    proxy.requests.clear();
    Map<String, String> address = new HashMap<>(sink("maintained").build().options());
    assertThat(ObjectStoreITCase.stream(rig, address, "tableName", "main.air.maintained"))
        .isEqualTo(read("maintained"));
    assertThat(proxy.requests)
        .anyMatch(request -> request.endsWith("=READ"))
        .noneMatch(request -> request.contains("READ_WRITE"));

    assertThat(log("maintained"))
        .doesNotContain("%020d.json".formatted(0))
        .contains("%020d.json".formatted(25));
  }

  @ParameterizedTest
  @ValueSource(ints = {429, 503})
  void writeCredentialsAreAskedForAgainAndNeverSwappedForReadOnes(int status) throws Exception {
    String table = "busy" + status;
    write(sink(table), 0);
    var refusals = new AtomicInteger(5);
    proxy.requests.clear();
    proxy.answers =
        request ->
            request.contains("READ_WRITE") && refusals.getAndDecrement() > 0
                ? new HttpProxy.Reply(status, "busy")
                : null;
    rig.parallelism = 1;

    write(sink(table).option("fs.unitycatalog.credential.cache.enabled", "false"), 1);

    assertThat(refusals).hasValueLessThan(0);
    assertThat(proxy.requests).noneMatch(request -> request.endsWith("=READ"));
    assertThat(read(table)).isEqualTo(numbers(2));
  }

  @ParameterizedTest
  @ValueSource(strings = {"GET", "POST"})
  void aCatalogThatNeverAnswersIsAskedAgain(String method) throws Exception {
    String table = "silent" + method.toLowerCase(Locale.ROOT);
    var feed = new Feed();
    rig.define(sink(table).option("catalog.timeout", "3 s").build(), feed::in);
    rig.start();
    rig.commit(feed, 1);
    var silent = new AtomicBoolean(true);
    proxy.answers =
        request ->
            request.matches(method + " .*/" + table) && silent.getAndSet(false)
                ? HttpProxy.SILENCE
                : null;

    rig.commit(feed, 2);

    assertThat(silent).isFalse();
    assertThat(read(table)).isEqualTo(numbers(2));
  }

  @Test
  void anExternalTableIsCreatedWithVendedCredentials() throws Exception {
    // The open-source server vends for a path only through a role on AWS.
    String vended =
        "{\"aws_temp_credentials\":{\"access_key_id\":\"%s\",\"secret_access_key\":\"%s\",\"session_token\":\"%s\"}}"
            .formatted(minio.temporaryCredentials().toArray());
    proxy.answers =
        request ->
            request.endsWith("/temporary-path-credentials")
                ? new HttpProxy.Reply(200, vended)
                : null;

    write(sink("external").location("s3://lake/external"), 0);

    assertThat(log("external")).contains("%020d.json".formatted(1));
  }

  @Test
  void refusalsSayWhatDatabricksAsksFor() throws Exception {
    write(sink("refused"), 0);
    DeltaSink sink = sink("refused").option("fs.unitycatalog.credential.cache.enabled", "false");

    proxy.answers =
        request -> request.contains("credentials") ? new HttpProxy.Reply(403, "{}") : null;
    assertRefused(() -> write(sink, 1))
        .hasMessageContainingAll("EXTERNAL USE SCHEMA", "external data access");
    assertRefused(() -> write(sink("never").location("s3://lake/never"), 1))
        .hasMessageContaining("EXTERNAL USE LOCATION");

    proxy.edits = body -> body.replace("io.unitycatalog.tableId", "older");
    proxy.answers =
        request ->
            request.contains("READ_WRITE")
                ? new HttpProxy.Reply(400, "EXTERNAL_WRITE_NOT_ALLOWED_FOR_TABLE")
                : null;
    assertRefused(() -> write(sink, 1))
        .hasMessageContainingAll("without catalog commits", "delta.feature.catalogManaged");
  }
}
