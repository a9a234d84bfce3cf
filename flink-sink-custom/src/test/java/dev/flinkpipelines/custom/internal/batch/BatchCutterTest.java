package dev.flinkpipelines.custom.internal.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.internal.commit.Commits;
import dev.flinkpipelines.internal.storage.Folder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The window that cuts batches, with its trigger, on a clock that the test sets. */
class BatchCutterTest {
  private static final long WAIT = 1000;
  private static final long MAX_ROWS = 10;

  private KeyedOneInputStreamOperatorTestHarness<Boolean, byte[], byte[]> window;

  @TempDir java.nio.file.Path folder;

  private BatchProtocol<Object> protocol() {
    return new BatchProtocol<>(
        null,
        null,
        new BatchStorage(new Folder(new org.apache.flink.core.fs.Path(folder.toUri())), null, 0),
        0);
  }

  @BeforeEach
  void open() throws Exception {
    open(null);
  }

  private void open(OperatorSubtaskState restored) throws Exception {
    @SuppressWarnings("unchecked")
    var cutter =
        (OneInputTransformation<byte[], byte[]>)
            BatchCutter.window(
                    new StreamExecutionEnvironment().fromData(new byte[0]),
                    protocol(),
                    3,
                    WAIT,
                    MAX_ROWS)
                .getTransformation();
    window =
        new KeyedOneInputStreamOperatorTestHarness<>(
            cutter.getOperatorFactory(), _ -> true, Types.BOOLEAN);
    if (restored != null) {
      window.initializeState(restored);
    }
    window.open();
  }

  @AfterEach
  void close() throws Exception {
    window.close();
  }

  private void send(int... chunks) throws Exception {
    for (int rows : chunks) {
      window.processElement(
          (rows == 0
                  ? Chunk.END
                  : new Chunk(rows, 1, 0, "file", "", 0, Sharding.SINGLE, ByteBuffer.allocate(0)))
              .encode(),
          0);
    }
  }

  /** Returns each cut as its first id, its batches and its rows. */
  private List<String> cuts() {
    return Commits.decode(protocol(), window.extractOutputValues()).stream()
        .map(cut -> "%d+%d: %d".formatted(cut.firstId(), cut.batches(), cut.rows()))
        .toList();
  }

  @Test
  void rowsWaitFromTheFirstChunkAndAnIdleWindowCutsNothing() throws Exception {
    window.setProcessingTime(500);
    send(2);
    window.setProcessingTime(499 + WAIT);
    send(3);
    assertThat(cuts()).isEmpty();
    window.setProcessingTime(500 + WAIT);
    window.setProcessingTime(10 * WAIT);
    assertThat(cuts()).containsExactly("0+1: 5");
  }

  @Test
  void enoughRowsAreCutAtOnceAndNoRemainderIsKept() throws Exception {
    send(9, 16, 10);
    window.setProcessingTime(10 * WAIT);
    assertThat(cuts()).containsExactly("0+3: 25", "3+1: 10");
  }

  @Test
  void theEndOfAnInputCutsWhatWaitsButMakesNoEmptyBatch() throws Exception {
    send(4, 0, 0, 1, 0);
    assertThat(cuts()).containsExactly("0+1: 4", "1+1: 1");
  }

  @Test
  void idsAndWaitingChunksOutliveARestore() throws Exception {
    send(20, 4);
    OperatorSubtaskState state = window.snapshot(1, 0);
    close();
    open(state);
    send(6);
    assertThat(cuts()).containsExactly("2+1: 10");
  }

  private void sendTo(int shard, int shards, int rows) throws Exception {
    window.processElement(
        new Chunk(rows, 1, 0, "file", "", shard, new Sharding(shards, 0), ByteBuffer.allocate(0))
            .encode(),
        0);
  }

  @Test
  void eachShardCountsItsOwnBatchesAndAFenceFollowsEachChangeOfSharding() throws Exception {
    sendTo(0, 1, 1);
    sendTo(2, 3, 11);
    sendTo(0, 3, 2);
    sendTo(1, 2, 3);
    send(0);
    sendTo(1, 2, 4);
    send(0);

    List<byte[]> all = new ArrayList<>(window.extractOutputValues());
    window.getSideOutput(BatchCutter.OTHER_SHARDS).forEach(cut -> all.add(cut.getValue()));
    assertThat(Commits.decode(protocol(), all))
        .map(cut ->
            "%d: %s%d+%d"
                .formatted(
                    cut.shard(),
                    cut.fence() == null ? "" : "fence of " + cut.fence().shards() + ", ",
                    cut.firstId(),
                    cut.batches()))
        .containsExactly(
            "0: 0+1",
            "0: fence of 3, 1+1",
            "0: fence of 3, 2+0",
            "1: fence of 3, 0+0",
            "2: fence of 3, 0+2",
            "1: fence of 3, 0+1",
            "2: fence of 3, 2+0",
            "1: 1+1");
  }
}
