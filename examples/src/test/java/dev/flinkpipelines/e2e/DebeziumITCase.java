package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.examples.recipes.OrdersMirror;
import io.debezium.connector.postgresql.PostgresConnector;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's mirror, from a real PostgreSQL through Debezium's engine and Kafka. */
@Tag("interop")
class DebeziumITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Random random = new Random(1);
  private boolean wasTruncated;

  /** The recipe as a program that can be killed. */
  static final class Job {
    static void main(String[] arguments) throws Exception {
      StreamExecutionEnvironment env = Programs.localEnvironment(Integer.parseInt(arguments[2]));
      env.enableCheckpointing(300);
      OrdersMirror.define(env, arguments[1], arguments[0]).run();
    }

    private Job() {}
  }

  @Test
  void theMirrorEqualsItsTableAcrossKills() throws Exception {
    Broker.topic("shop.public.orders", 3, Map.of());
    try (var postgres = new Postgres(rig);
        Connection database = DriverManager.getConnection(postgres.url);
        Statement sql = database.createStatement();
        var kafka =
            new KafkaProducer<>(
                Map.of("bootstrap.servers", Broker.KAFKA.servers()),
                new StringSerializer(),
                new StringSerializer())) {
      sql.execute("CREATE TABLE orders (id BIGINT PRIMARY KEY, customer TEXT, amount BIGINT)");
      sql.execute("ALTER TABLE orders REPLICA IDENTITY FULL");
      sql.execute("INSERT INTO orders SELECT n, 'first', n FROM generate_series(0, 199) n");
      // Too long to lie in its row, so an update of the amount does not log it again.
      sql.execute(
          "INSERT INTO orders SELECT -1, string_agg(md5(n::TEXT), ''), 0 FROM generate_series(1,"
              + " 300) n");
      try (var debezium = debezium(postgres, kafka)) {
        Thread.ofPlatform().daemon().start(debezium);
        for (int run = 0; run < 3; run++) {
          Process job = startJob(1 + run % 2);
          try {
            Rig.eventually(() -> assertMirrored(sql));
            change(sql, 300);
            Rig.eventually(() -> assertMirrored(sql));
            wasTruncated = run >= 1;
            sql.execute(run == 1 ? "TRUNCATE orders" : "UPDATE orders SET amount = amount + 1");
            change(sql, 300);
            if (run == 2) {
              Rig.eventually(() -> assertMirrored(sql));
            }
          } finally {
            job.destroyForcibly().waitFor();
          }
          change(sql, 100);
        }
      }
    }
  }

  private Process startJob(int parallelism) throws IOException {
    return new ProcessBuilder(
            Programs.java(
                List.of("-XX:TieredStopAtLevel=1"),
                Job.class,
                rig.folder.toString(),
                Broker.KAFKA.servers(),
                Integer.toString(parallelism)))
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.appendTo(rig.folder.resolve("job.log").toFile()))
        .start();
  }

  private void change(Statement sql, int times) throws SQLException {
    for (int i = 0; i < times; i++) {
      List<String> kinds =
          List.of(
              "INSERT INTO orders VALUES (%d, 'new', %d) ON CONFLICT DO NOTHING",
              "INSERT INTO orders VALUES (%d, 'again', %d) ON CONFLICT (id) DO UPDATE SET amount ="
                  + " excluded.amount",
              "UPDATE orders SET customer = NULL WHERE id IN (%d, %d)",
              "UPDATE orders SET id = %2$d WHERE id = %1$d AND NOT EXISTS (SELECT FROM orders WHERE"
                  + " id = %2$d)",
              "DELETE FROM orders WHERE id IN (%d, %d)");
      sql.execute(
          kinds
              .get(random.nextInt(kinds.size()))
              .formatted(random.nextInt(300), random.nextInt(300)));
    }
  }

  private void assertMirrored(Statement sql) throws Exception {
    List<String> rows = new ArrayList<>();
    for (ResultSet row = sql.executeQuery("SELECT * FROM orders"); row.next(); ) {
      rows.add("[%d, %s, %d]".formatted(row.getLong(1), row.getString(2), row.getLong(3)));
    }
    assertThat(rig.table("orders").lines()).isNotEmpty().containsExactlyInAnyOrderElementsOf(rows);
    List<String> open =
        rig.table("history").rows().stream()
            .filter(version -> version.get("__END_AT") == null)
            .map(version ->
                Arrays.asList(version.get("id"), version.get("customer"), version.get("amount"))
                    .toString())
            .toList();
    assertThat(open).containsAll(rows);
    // A truncate ends no version.
    if (!wasTruncated) {
      assertThat(open).hasSameSizeAs(rows);
      assertThat(rig.table("history").rows())
          .filteredOn(version -> version.get("__END_AT") != null)
          .allMatch(version -> (Long) version.get("__START_AT") < (Long) version.get("__END_AT"));
    }
  }

  private static DebeziumEngine<ChangeEvent<String, String>> debezium(
      Postgres postgres, Producer<String, String> kafka) {
    var settings = new Properties();
    settings.putAll(
        Map.of(
            "name", "shop",
            "connector.class", PostgresConnector.class.getName(),
            "offset.storage", MemoryOffsetBackingStore.class.getName(),
            "database.hostname", "127.0.0.1",
            "database.port", Integer.toString(postgres.port),
            "database.user", "test",
            "database.dbname", "postgres"));
    settings.putAll(
        Map.of(
            "topic.prefix", "shop",
            "plugin.name", "pgoutput",
            "skipped.operations", "none",
            "key.converter.schemas.enable", "false",
            "value.converter.schemas.enable", "false"));
    return DebeziumEngine.create(Json.class)
        .using(settings)
        .notifying(event -> {
          var _ = kafka.send(new ProducerRecord<>(event.destination(), event.key(), event.value()));
        })
        .build();
  }
}
