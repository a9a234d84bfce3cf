package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.MicroBatch;
import dev.flinkpipelines.examples.recipes.CustomerTotals;
import dev.flinkpipelines.examples.recipes.NightlyLoad;
import dev.flinkpipelines.examples.recipes.Order;
import dev.flinkpipelines.examples.recipes.TotalsToPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("interop")
class PostgresITCase {
  @RegisterExtension final Rig rig = new Rig();

  /** Fails once before and once after some batches' transactions. */
  private record Flaky(CustomerTotals real, Shared<Set<String>> failed)
      implements BatchHandler<Order> {
    @Override
    public void open() throws Exception {
      real.open();
    }

    @Override
    public void close() throws SQLException {
      real.close();
    }

    @Override
    public void handle(MicroBatch<Order> batch) throws Exception {
      failOnce(batch.id() == 2, "before");
      real.handle(batch);
      failOnce(batch.id() % 7 == 3, "after " + batch.id());
    }

    private void failOnce(boolean due, String moment) throws IOException {
      if (due && failed.get().add(moment)) {
        throw new IOException(moment);
      }
    }
  }

  @Test
  void theUpsertExampleIsExactAfterInjectedFailures() throws Exception {
    try (var postgres = new Postgres(rig);
        Connection database = DriverManager.getConnection(postgres.url);
        Statement sql = database.createStatement()) {
      sql.execute(CustomerTotals.TABLES);
      var feed = new Feed();
      Shared<Set<String>> failed = Shared.of(ConcurrentHashMap.newKeySet());
      rig.define()
          .foreachBatchSink(
              "totals", Order.class, new Flaky(new CustomerTotals(postgres.url), failed))
          .maxRows(500);
      rig.pipeline.appendFlow(
          "orders", "totals", feed.in(rig.env).map(id -> new Order(id, "c" + id % 10, id)));
      rig.start();
      for (int rows = 2000; rows < 10_000; rows += 2000) {
        rig.checkpoint(feed.upTo(rows));
        feed.upTo(rows + 700).awaitRead();
        rig.crash(feed);
      }
      feed.upTo(10_000).end();
      rig.run.awaitTermination();

      Map<String, Long> totals = new HashMap<>();
      for (ResultSet rows = sql.executeQuery("SELECT customer, amount FROM totals");
          rows.next(); ) {
        totals.put(rows.getString(1), rows.getLong(2));
      }
      assertThat(totals)
          .isEqualTo(
              Rig.numbers(10_000).stream()
                  .collect(
                      Collectors.groupingBy(
                          id -> "c" + id % 10, Collectors.summingLong(id -> id))));
      assertThat(failed.get()).hasSizeGreaterThan(2);
    }
  }

  @Test
  void theExportFollowsTheTotalsFromNightToNight() throws Exception {
    try (var postgres = new Postgres(rig);
        Connection database = DriverManager.getConnection(postgres.url);
        Statement sql = database.createStatement()) {
      sql.execute("CREATE TABLE totals (customer text PRIMARY KEY, total bigint)");
      Path inbox = Files.createDirectory(rig.folder.resolve("inbox"));
      for (int night = 1; night <= 2; night++) {
        Files.writeString(inbox.resolve(night + ".csv"), "1,a,5\n2,only " + night + ",1\n");
        NightlyLoad.main(new String[] {inbox.toString(), rig.folder.toString()});
        TotalsToPostgres.main(
            new String[] {rig.table("totals").path(), postgres.url, rig.path("export")});

        List<String> exported = new ArrayList<>();
        for (ResultSet rows = sql.executeQuery("SELECT * FROM totals"); rows.next(); ) {
          exported.add("[%s, %d]".formatted(rows.getString(1), rows.getLong(2)));
        }
        assertThat(exported)
            .hasSize(night + 1)
            .contains("[a, " + 5 * night + "]")
            .containsExactlyInAnyOrderElementsOf(rig.table("totals").lines());
      }
    }
  }
}
