package dev.flinkpipelines.delta.internal.table.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two writers on one log on local disk. No data file is written. */
class TableLogTest {
  private static final RowType ONE = RowType.of(new BigIntType());
  private static final RowType TWO = RowType.of(new BigIntType(), new IntType());

  @TempDir Path folder;
  private TableLog log;
  private TableLog other;

  @BeforeEach
  void open() throws IOException {
    log = newLog();
    other = newLog();
  }

  private TableLog newLog() throws IOException {
    return new TableLog(
        new PathLocator(folder.toString(), TableStore.open(folder.toString(), () -> null)),
        Optional.empty());
  }

  @AfterEach
  void close() throws Exception {
    IOUtils.closeAll(log, other);
  }

  private static Snapshot prepare(TableLog log, RowType columns, boolean mayAddColumns)
      throws IOException {
    return new TableSetup(log)
        .prepare(
            columns,
            new NewTable(
                DeltaTypes.schemaOf(columns), List.of(), List.of(), Optional.empty(), Map.of()),
            mayAddColumns,
            ThrowingRunnable::run);
  }

  private static TableFile file(String name) {
    return TableFile.of(new DataFile(name, 1, 0, 1, Map.of(), "{\"numRecords\":1}"));
  }

  private static Optional<Snapshot> append(TableLog log, Snapshot base, long version, String name)
      throws IOException {
    var change = new Change();
    change.add(file(name));
    return log.write(base, "app", version, 1, change, true);
  }

  private List<String> files() throws IOException {
    return TableFile.list(log.latest().orElseThrow(), log.store(), _ -> true).stream()
        .map(TableFile::uri)
        .toList();
  }

  @Test
  void aTableIsCreatedOnce() throws IOException {
    assertThat(log.latest()).isEmpty();
    assertThat(prepare(other, ONE, false).getVersion()).isZero();
    assertThat(prepare(log, ONE, false).getVersion()).isZero();
  }

  @Test
  void ofTwoCommitsOnOneVersionTheSecondLoses() throws IOException {
    Snapshot base = prepare(log, ONE, false);
    assertThat(append(other, other.latest().orElseThrow(), 7, "first")).isPresent();
    assertThat(append(log, base, 8, "second")).isEmpty();
    assertThat(files()).containsExactly("first");
    assertThat(log.transactionVersion(log.latest().orElseThrow(), "app")).contains(7L);
    assertThat(log.transactionVersion(log.latest().orElseThrow(), "stranger")).isEmpty();
  }

  @Test
  void theNewestActionOnAFileHolds() throws IOException {
    Snapshot base = append(log, prepare(log, ONE, false), 1, "a b").orElseThrow();
    var change = new Change();
    change.remove(file("a b"));
    change.add(file("merged"));
    base = log.rearrange(base, change).orElseThrow();
    assertThat(files()).containsExactly("merged");
    append(log, base, 2, "a b");
    assertThat(files()).containsExactlyInAnyOrder("merged", "a%20b");
  }

  @Test
  void aColumnIsAddedOnlyIfThatIsAllowed() throws IOException {
    prepare(log, ONE, false);
    assertThatThrownBy(() -> prepare(log, TWO, false))
        .hasMessageContainingAll("'f1'", "mergeSchema");
    assertThat(prepare(other, TWO, true).getVersion()).isOne();
    assertThat(log.latest().orElseThrow().getSchema().fieldNames()).containsExactly("f0", "f1");
  }

  @Test
  void aTableThatWasReplacedIsNotTakenForTheOldOne() throws IOException {
    String id = KernelInternals.tableId(prepare(log, ONE, false));
    FileUtils.cleanDirectory(folder.toFile());
    prepare(other, TWO, false);
    assertThat(KernelInternals.tableId(log.latest().orElseThrow())).isNotEqualTo(id);
  }

  /**
   * Spark writes a checkpoint over one of the same version, and cleans the log without a commit.
   */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCheckpointThatAnotherEngineReplacesOrDeletesIsNoticed(boolean isDeleted)
      throws IOException {
    var table =
        new NewTable(
            DeltaTypes.schemaOf(ONE),
            List.of(),
            List.of(),
            Optional.empty(),
            Map.of("delta.checkpointInterval", "1"));
    append(log, new TableSetup(log).prepare(ONE, table, false, ThrowingRunnable::run), 1, "first");
    await()
        .pollInterval(Duration.ofMillis(10))
        .until(() -> KernelInternals.checkpointVersion(log.latest().orElseThrow()) == 1);

    Path checkpoint = folder.resolve("_delta_log/%020d.checkpoint.parquet".formatted(1));
    byte[] old = Files.readAllBytes(checkpoint);
    if (isDeleted) {
      Files.delete(checkpoint);
      Files.delete(checkpoint.resolveSibling("_last_checkpoint"));
    } else {
      // A gap before the footer leaves the file valid, at another size.
      int footer =
          old.length
              - 8
              - ByteBuffer.wrap(old).order(ByteOrder.LITTLE_ENDIAN).getInt(old.length - 8);
      Files.write(
          checkpoint,
          ByteBuffer.allocate(old.length + 100)
              .put(old, 0, footer)
              .put(footer + 100, old, footer, old.length - footer)
              .array());
    }
    assertThat(files()).containsExactly("first");
    assertThat(log.transactionVersion(log.latest().orElseThrow(), "app")).contains(1L);
  }
}
