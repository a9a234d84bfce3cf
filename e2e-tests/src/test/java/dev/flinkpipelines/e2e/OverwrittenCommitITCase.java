package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.spi.SinkSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Another writer, whose log store looks before it writes, puts its commit over one of ours. */
class OverwrittenCommitITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Table table = new Table(rig.path("table"));

  private void overwrite(long version) throws IOException {
    Path theirs =
        Files.writeString(
            rig.folder.resolve("theirs"),
            "{\"commitInfo\":{\"operation\":\"WRITE\",\"engineInfo\":\"Apache-Spark/4.2.1\"}}\n");
    Files.move(theirs, table.commitFile(version), StandardCopyOption.ATOMIC_MOVE);
  }

  private void commitTwice() throws Exception {
    commitTwice(table.sink());
  }

  private void commitTwice(DeltaSink sink) throws Exception {
    rig.define(sink.build(), feed::in);
    rig.start();
    rig.commit(feed, 10);
    rig.commit(feed, 20);
  }

  private void assertNoticed(ThrowableAssert.ThrowingCallable action) {
    assertRefused(action).hasMessageContainingAll("'rows'", "overwrote", "allowRewind");
  }

  @Test
  void theNextCommitIsNotMadeOnTopOfIt() throws Exception {
    commitTwice();
    overwrite(2);

    feed.upTo(30).end();

    assertNoticed(rig.run::awaitTermination);
    assertThat(table.version()).isEqualTo(2);
  }

  @Test
  void anIdleFlowNoticesAtItsNextCheckpoint() throws Exception {
    commitTwice();
    overwrite(2);

    rig.checkpoint(feed);

    eventually(() -> assertThat(rig.run.isDone()).isTrue());
    assertNoticed(rig.run::awaitTermination);
  }

  @Test
  void oneThatLandsAfterOurNextCommitIsNoticedAtTheEnd() throws Exception {
    commitTwice();
    overwrite(1);

    feed.end();

    assertNoticed(rig.run::awaitTermination);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void aRestartNoticesAndARewindGoesOn(long version) throws Exception {
    commitTwice(table.sink().option("delta.checkpointInterval", "1"));
    // The last commit is pending in the snapshot, and the log's checkpoint still has its
    // transaction.
    eventually(() -> assertThat(table.checkpoints()).contains(2L));
    rig.run.close();
    overwrite(version);
    feed.upTo(30).end();

    rig.define(table.sink().build(), feed::in);
    assertNoticed(rig.pipeline::run);

    rig.define(table.sink().option("allowRewind", "true").build(), feed::in);
    rig.pipeline.run();
    assertThat(table.numbers()).containsAll(Rig.numbers(30).subList(10, 30));
  }

  @Test
  void aHandlersWriteNoticesToo() throws Exception {
    SinkSpec sink = table.sink().build();
    rig.define()
        .foreachBatchSink("out", Long.class, batch -> batch.writeTo("lake", sink))
        .maxRows(10);
    rig.parallelism = 1;
    rig.pipeline.appendFlow("rows", "out", feed.in(rig.env));
    rig.start();
    eventually(() -> {
      rig.checkpoint(feed.upTo(10));
      assertThat(table.numbers()).hasSize(10);
    });
    overwrite(table.version());

    feed.upTo(20).end();

    assertThatThrownBy(rig.run::awaitTermination).hasStackTraceContaining("overwrote");
  }
}
