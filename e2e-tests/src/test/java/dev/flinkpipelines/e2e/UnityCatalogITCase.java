package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.delta.DeltaSource;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class UnityCatalogITCase {
  @AutoClose private static Catalog catalog;
  @RegisterExtension final Rig rig = new Rig();

  @BeforeAll
  static void startCatalog(@TempDir Path folder) throws Exception {
    catalog = new Catalog(folder);
  }

  private void write(DeltaSink sink, long from, long to) throws Exception {
    rig.write(sink.build(), env -> env.fromSequence(from, to - 1));
  }

  @Test
  void aManagedTableIsCreatedSharedByTwoFlowsAndPublished() throws Exception {
    var feed = new Feed();
    rig.define()
        .defaults(
            "delta",
            Map.of("catalog.uri", catalog.uri() + "/", "catalog.token", catalog.adminToken()))
        .createSink("out", "delta", Map.of("tableName", "Main.Air.`managed`"));
    DataStream<Long> view = rig.pipeline.view("numbers", feed.in(rig.env));
    rig.pipeline.appendFlow("even", "out", view.filter(n -> n % 2 == 0));
    rig.pipeline.appendFlow("odd", "out", view.filter(n -> n % 2 == 1));
    rig.start();
    for (int rows = 10; rows <= 60; rows += 10) {
      rig.checkpoint(feed.upTo(rows));
    }
    rig.crash(feed);
    feed.upTo(100).end();
    rig.run.awaitTermination();

    assertThat(catalog.numbers("managed")).isEqualTo(numbers(100));
    JsonNode described = catalog.describe("managed");
    assertThat(described.get("table_type").asText()).isEqualTo("MANAGED");
    var files =
        new Table(Path.of(URI.create(described.get("storage_location").asText())).toString());
    assertThat(
            files.actions("commitInfo").stream()
                .mapToInt(commit -> commit.at("/operationParameters/epochs").asInt())
                .sum())
        .as("every commit is published")
        .isEqualTo(14);
    assertRefused(() -> write(files.sink(), 0, 1))
        .hasMessageContainingAll("managed by a catalog", "tableName");
  }

  @Test
  void aManagedTableIsPartitionedAndGainsColumnsInTheCatalogToo() throws Exception {
    rig.write(
        catalog.sink("main.air.growing").partitionBy("city").build(),
        env -> env.fromData(new DeltaITCase.Address("Oslo", 1)));
    write(catalog.sink("main.air.growing").mergeSchema(), 0, 3);
    assertThat(catalog.describe("growing").get("columns"))
        .extracting(
            column -> column.get("name").asText() + column.path("partition_index").asText(""))
        .containsExactlyInAnyOrder("city0", "zip", "value");
  }

  @Test
  void anExternalTableIsCreatedFoundByNameAndNoticedWhenDropped() throws Exception {
    var table = new Table(rig.path("external"));
    write(catalog.sink("main.air.external").location(table.path()), 0, 10);
    assertThat(catalog.describe("external").get("table_type").asText()).isEqualTo("EXTERNAL");
    write(catalog.sink("main.air.external"), 10, 20);
    assertThat(table.numbers()).isEqualTo(numbers(20));
    assertRefused(() -> write(catalog.sink("main.air.external").location(rig.path("other")), 0, 1))
        .hasMessageContaining("not at the option 'location'");

    var feed = new Feed().upTo(Long.MAX_VALUE);
    rig.checkpointEvery(100)
        .define(
            catalog.sink("main.air.external").build(),
            env -> feed.in(env).filter(n -> n % 1000 == 0));
    rig.start().awaitCommit("rows", 1, Rig.PATIENCE);
    catalog.call("DELETE", "2.1/unity-catalog/tables/main.air.external", "");
    assertRefused(rig.run::awaitTermination).hasMessageContaining("was dropped");
  }

  @ParameterizedTest
  @ValueSource(strings = {"absent.air.table", "main.absent.table"})
  void aMissingCatalogOrSchemaIsOneClearError(String name) {
    assertRefused(() -> write(catalog.sink(name), 0, 1))
        .hasMessageContainingAll(name, "does not exist");
  }

  @Test
  void aMissingPermissionIsOneClearError() throws Exception {
    write(catalog.sink("main.air.guarded"), 0, 1);
    String user = "user@example.com";
    String token = catalog.addUser(user);
    assertRefused(() -> write(catalog.sink("main.air.guarded").token(token), 1, 2))
        .hasMessageContaining("permission was denied");
    catalog.grant(user, "catalog", "main", "USE CATALOG");
    catalog.grant(user, "schema", "main.air", "USE SCHEMA");
    catalog.grant(user, "table", "main.air.guarded", "SELECT");
    assertRefused(() -> write(catalog.sink("main.air.guarded").token(token), 1, 2))
        .hasMessageContainingAll("commit to", "MODIFY");
    assertRefused(() -> write(catalog.sink("main.air.forbidden").token(token), 1, 2))
        .hasMessageContaining("permission was denied");
    catalog.grant(user, "table", "main.air.guarded", "MODIFY");
    write(catalog.sink("main.air.guarded").token(token), 1, 2);
    assertThat(catalog.numbers("guarded")).isEqualTo(numbers(2));
  }

  @Test
  void aUserWhoMayOnlySelectStreamsAManagedTable() throws Exception {
    write(catalog.sink("main.air.streamed"), 0, 5);
    String user = "reader@example.com";
    Map<String, String> options =
        new HashMap<>(
            Map.of(
                "tableName",
                "main.air.streamed",
                "catalog.uri",
                catalog.uri(),
                "catalog.token",
                catalog.addUser(user),
                "pollInterval",
                "100 ms"));
    assertRefused(() -> DeltaSource.of(options, Row.class))
        .hasMessageContainingAll("main.air.streamed", "permission was denied");
    catalog.grant(user, "catalog", "main", "USE CATALOG");
    catalog.grant(user, "schema", "main.air", "USE SCHEMA");
    catalog.grant(user, "table", "main.air.streamed", "SELECT");

    Shared<List<Long>> seen = Shared.of(new CopyOnWriteArrayList<>());
    rig.define().foreachSink("out", Long.class, n -> seen.get().add(n));
    rig.pipeline.appendFlow(
        "rows",
        "out",
        rig.env.fromSource(
            DeltaSource.of(options, Long.class), WatermarkStrategy.noWatermarks(), "table"));
    rig.start();
    Rig.eventually(() -> assertThat(seen.get()).hasSize(5));
    write(catalog.sink("main.air.streamed"), 5, 10);
    Rig.eventually(() -> assertThat(seen.get()).containsExactlyInAnyOrderElementsOf(numbers(10)));

    options.put("versionAsOf", "1");
    assertThat(rig.read(DeltaSource.of(options, Long.class))).hasSize(5);
    options.remove("versionAsOf");
    options.put("timestampAsOf", Instant.now().toString());
    assertThat(rig.read(DeltaSource.of(options, Long.class))).hasSize(10);
  }

  @Test
  void aPipelinesOwnTablesAreCreatedDescribedAndRebuiltInTheCatalog() throws Exception {
    for (int run = 1; run <= 3; run++) {
      rig.addFile(run * 5L - 5, run * 5L);
      Pipeline pipeline =
          rig.define()
              .tables("main.air")
              .defaults(
                  "delta",
                  Map.of("catalog.uri", catalog.uri(), "catalog.token", catalog.adminToken()));
      pipeline.streamingTable("bronze", Map.of("comment", "Run " + run, "clusterBy", "value"));
      pipeline.appendFlow("ingest", "bronze", rig.numbersFrom(rig.fileSource().build()));
      pipeline.materializedView(
          "gold",
          run < 3
              ? "SELECT COUNT(*) AS `value` FROM bronze"
              : "SELECT MAX(`value`) AS `value`, 'most' AS kind FROM bronze");
      (run == 3 ? pipeline.fullRefresh("bronze") : pipeline).runAvailable();
      assertThat(catalog.numbers("bronze")).isEqualTo(numbers(run * 5L));
      assertThat(catalog.numbers("gold")).containsExactly(run < 3 ? run * 5L : 14L);
    }
    assertThat(catalog.describe("bronze").get("comment").asText()).isEqualTo("Run 3");
    assertThat(catalog.describe("gold").get("columns").findValuesAsText("name"))
        .containsExactly("value", "kind");
  }

  @Nested
  class SigningIn {
    @RegisterExtension final SecretWatch secrets = new SecretWatch();

    private void run(DeltaSink sink) throws Exception {
      rig.define(sink.option("fs.s3a.secret.key", "SECRET-s3").build(), env -> env.fromData(0L));
      secrets.run(rig.pipeline.storage(rig.path(UUID.randomUUID().toString())), rig.env);
    }

    @Test
    void clientCredentialsWorkAndWrongOnesAreOneClearError() throws Exception {
      try (var endpoint = new TokenEndpoint()) {
        String admin = catalog.adminToken();
        endpoint.tokens = () -> admin;
        run(
            DeltaSink.table("main.air.oauth")
                .catalog(catalog.uri())
                .oauth(endpoint.uri(), "app", TokenEndpoint.SECRET));
        assertThat(catalog.numbers("oauth")).containsExactly(0L);
        assertRefused(() ->
                run(
                    DeltaSink.table("main.air.oauth")
                        .catalog(catalog.uri())
                        .oauth(endpoint.uri(), "app", "SECRET-wrong")))
            .hasMessageContaining("catalog.oauth.*");
        assertRefused(() -> run(catalog.sink("main.air.oauth").token("SECRET-wrong")))
            .hasMessageContaining("did not accept the credentials");
      }
    }
  }

  @Test
  void aManagedTableTakesDocuments() throws Exception {
    var document = new DocumentsITCase.Keyed("a", new HashMap<>(Map.of("n", 1)));
    rig.write(catalog.sink("main.air.documents").build(), env -> env.fromData(document));
    assertThat(catalog.describe("documents").get("columns"))
        .extracting(column -> column.get("type_name").asText())
        .containsExactlyInAnyOrder("STRING", "VARIANT");
  }
}
