package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.kafka.KafkaSink;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testing.local.LocalKafka;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;
import org.apache.flink.util.FileUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KafkaExactlyOnceITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final String topic = Broker.topic(2);
  private final Feed feed = new Feed();
  private final String flow = "flow" + System.nanoTime();
  private String servers = Broker.KAFKA.servers();

  private void start(String... options) throws Exception {
    KafkaSink sink = KafkaSink.servers(servers).topic(topic).exactlyOnce();
    for (int i = 0; i < options.length; i += 2) {
      sink.option(options[i], options[i + 1]);
    }
    rig.define().createSink("out", sink.build());
    rig.pipeline.appendFlow(flow, "out", feed.in(rig.env).map(String::valueOf));
    // The sink checks the interval against the transaction timeout. The rig's pause still rules.
    rig.env.enableCheckpointing(1000);
    rig.start();
  }

  private void finishWith(int rows) throws Exception {
    feed.upTo(rows).end();
    rig.run.awaitTermination();
  }

  private List<TransactionListing> transactions() throws Exception {
    try (Admin admin = Admin.create(Map.<String, Object>of("bootstrap.servers", servers))) {
      return admin.listTransactions().all().get().stream()
          .filter(listing -> listing.transactionalId().contains(flow))
          .toList();
    }
  }

  private void initializeAgain(TransactionState state) throws Exception {
    try (Admin admin = Admin.create(Map.<String, Object>of("bootstrap.servers", servers))) {
      admin
          .fenceProducers(
              transactions().stream()
                  .filter(listing -> listing.state() == state)
                  .map(TransactionListing::transactionalId)
                  .toList())
          .all()
          .get();
    }
  }

  private void assertExactly(int rows) {
    eventually(() -> assertThat(Broker.numbers(topic)).isEqualTo(numbers(rows)));
  }

  @Test
  void theDefaultsWorkOnAStockBrokerAndACrashRepeatsNothing() throws Exception {
    start();
    rig.checkpoint(feed.upTo(100));
    feed.upTo(200).awaitRead();
    assertExactly(100);
    rig.crash(feed);
    finishWith(300);
    assertExactly(300);
  }

  @Test
  void oneSnapshotCanBeRestoredTwice() throws Exception {
    start();
    String savepoint = rig.savepoint(feed.upTo(100));
    rig.run.close();
    for (int restore = 0; restore < 2; restore++) {
      rig.restoring(savepoint);
      start();
      feed.awaitRead();
      assertExactly(100);
      if (restore == 0) {
        rig.run.close();
        // The client does this by itself if it learns the broker's features before it commits.
        initializeAgain(TransactionState.COMPLETE_COMMIT);
      }
    }
    finishWith(200);
    assertExactly(200);
  }

  @Test
  void aTransactionThatWasFencedIsNotTakenForCommitted() throws Exception {
    start();
    String savepoint = rig.savepoint(feed.upTo(100));
    rig.run.close();
    initializeAgain(TransactionState.ONGOING);

    rig.restoring(savepoint);
    start();
    assertRefused(rig.run::awaitTermination).hasMessageContaining("records are lost");
  }

  @Test
  void aTransactionThatExpiredFailsTheJobAndNamesTheLossUnlessThatIsAccepted() throws Exception {
    start("kafka.transaction.timeout.ms", "2000");
    String savepoint = rig.savepoint(feed.upTo(100));
    rig.run.close();
    eventually(() ->
        assertThat(transactions())
            .extracting(TransactionListing::state)
            .contains(TransactionState.COMPLETE_ABORT)
            .doesNotContain(TransactionState.ONGOING));

    rig.restoring(savepoint);
    start();
    assertRefused(rig.run::awaitTermination)
        .hasMessageContainingAll(
            "sink 'out'", "expired or was fenced", "records are lost", "allowTransactionLoss");
    rig.restoring(savepoint);
    start("allowTransactionLoss", "true");
    finishWith(110);
    eventually(() -> assertThat(Broker.numbers(topic)).isEqualTo(numbers(110).subList(100, 110)));
  }

  @Test
  void aCommitThatTheBrokerHasForgottenIsNoLossWhileStorageKnowsOfIt() throws Exception {
    try (var forgetful =
        new LocalKafka(
            rig.folder.resolve("kafka"),
            Broker.port(),
            Map.of(
                "transactional.id.expiration.ms",
                "3000",
                "transaction.remove.expired.transaction.cleanup.interval.ms",
                "200"))) {
      servers = forgetful.servers();
      start();
      feed.upTo(10).awaitRead();
      rig.run.stop();
      eventually(() -> assertThat(transactions()).isEmpty());
      start();
      feed.upTo(15).awaitRead();
      rig.run.stop();

      eventually(() -> assertThat(transactions()).isEmpty());
      FileUtils.deleteDirectory(rig.folder.resolve("storage/v1/flows/" + flow + "/sink").toFile());
      start();
      assertRefused(rig.run::awaitTermination).hasMessageContaining("allowTransactionLoss");
      start("allowTransactionLoss", "true");
      finishWith(20);
      eventually(() -> {
        List<Long> received = new ArrayList<>();
        forgetful.read(topic, record -> received.add(Long.valueOf(Broker.text(record.value()))));
        assertThat(received).containsExactlyInAnyOrderElementsOf(numbers(20));
      });
    }
  }

  @Test
  void aCrashAndAScaleDownLeaveNoTransactionOpen() throws Exception {
    rig.parallelism = 4;
    start();
    rig.checkpoint(feed.upTo(100));
    // The savepoint's transactions stay open: only a checkpoint would commit them.
    rig.savepoint(feed.upTo(200));
    rig.run.close();
    assertThat(transactions())
        .extracting(TransactionListing::state)
        .contains(TransactionState.ONGOING);

    rig.parallelism = 1;
    start();
    finishWith(300);
    assertExactly(300);
    eventually(() ->
        assertThat(transactions())
            .extracting(TransactionListing::state)
            .doesNotContain(TransactionState.ONGOING));
  }

  @Test
  void aRewindIsRefusedAndWithTheOverrideSkipsNothing() throws Exception {
    start();
    String savepoint = rig.savepoint(feed.upTo(10));
    rig.checkpoint(feed.upTo(20));
    rig.run.stop();

    rig.restoring(savepoint);
    start();
    assertRefused(rig.run::awaitTermination).hasMessageContainingAll("sent twice", "allowRewind");
    rig.restoring(savepoint);
    start("allowRewind", "true");
    finishWith(30);
    eventually(() ->
        assertThat(Broker.numbers(topic))
            .containsExactlyInAnyOrderElementsOf(
                Stream.concat(numbers(30).stream(), numbers(20).stream().skip(10)).toList()));
  }

  /** This is the cost that {@code docs/kafka.md} states. */
  @Test
  void eachWriterTakesOneTransactionalIdForEachCheckpoint() throws Exception {
    rig.parallelism = 1;
    start();
    for (int checkpoint = 1; checkpoint <= 20; checkpoint++) {
      rig.checkpoint(feed.upTo(checkpoint));
    }
    assertThat(transactions()).hasSizeBetween(20, 23);
  }

  @ParameterizedTest
  @CsvSource({"kafka.acks, all, true", "deliveryGuarantee, at-least-once, false"})
  void anUpdateFlowIsFencedUnlessTheUserChoosesOtherwise(
      String option, String value, boolean fenced) throws Exception {
    defineUpdate(Broker.sink(topic).option(option, value).build());
    rig.pipeline.run();
    assertExactly(1);
    assertThat(!transactions().isEmpty()).isEqualTo(fenced);
  }

  @Test
  void anUpdateFlowWhoseOptionsRuleOutFencingIsRefused() {
    defineUpdate(Broker.sink(topic).option("kafka.acks", "1").build());
    assertRefused(rig.pipeline::validate).hasMessageContainingAll("old value", "kafka.acks");
  }

  private void defineUpdate(SinkSpec sink) {
    rig.checkpointEvery(100).define().createSink("out", sink);
    rig.pipeline.updateFlow(
        flow,
        "out",
        rig.env.fromData(
            Types.ROW_NAMED(new String[] {"key", "value"}, Types.STRING, Types.STRING),
            Row.of("key", "0")));
  }

  @Test
  void twoFlowsDoNotFenceEachOther() throws Exception {
    rig.checkpointEvery(100)
        .define(
            Broker.sink(topic).exactlyOnce().build(),
            env -> env.fromSequence(0, 999).map(String::valueOf));
    rig.pipeline.appendFlow("more", "out", rig.env.fromSequence(1000, 1999).map(String::valueOf));
    rig.pipeline.run();
    assertExactly(2000);
  }

  @Test
  void aCheckpointIntervalThatOutlastsATransactionIsRefused() {
    assertRefused(
            () -> rig.write(Broker.sink(topic).exactlyOnce().build(), env -> env.fromData("x")))
        .hasMessageContaining("would expire after 900000 ms");
  }
}
