package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.internal.commit.Epoch;
import dev.flinkpipelines.internal.commit.EpochTarget;
import dev.flinkpipelines.internal.commit.TargetState;
import dev.flinkpipelines.internal.storage.Folder;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands an epoch's batches to the handler in order, recording each and then freeing its files. */
final class BatchTarget<T> implements EpochTarget<Cut> {
  private static final Logger LOG = LoggerFactory.getLogger(BatchTarget.class);

  private final FlowContext<T> flow;
  private final SpillFolder spills;
  private final Folder fences;
  private final HandledRecord record;

  private final ChunkReader<T> reader;
  private final HandlerRunner<T> runner;
  private final boolean allowsRewind;

  private HandledRecord.@Nullable Progress inspected;

  BatchTarget(BatchProtocol<T> protocol, SinkOptions options, RuntimeContext task)
      throws IOException {
    flow = protocol.flow();
    spills = protocol.storage().spills(protocol.shard());
    fences = protocol.storage().fences();
    protocol.storage().reopen(protocol.shard());
    allowsRewind = options.get(CommitProtocol.ALLOW_REWIND);
    record = new HandledRecord(protocol.storage().handled(protocol.shard()));

    reader =
        new ChunkReader<>(
            spills.folder(),
            new ChunkHeader<>(task.createSerializer(flow.type()), flow),
            task.getUserCodeClassLoader());
    runner = new HandlerRunner<>(protocol, options, task);
  }

  @Override
  public void stopping() {
    runner.stopping();
  }

  @Override
  public TargetState inspect(String writerId, TargetState.Recorded known) throws IOException {
    inspected = record.read(writerId).orElse(null);
    if (inspected == null) {
      return new TargetState.Recorded(null, "");
    } else if (inspected.handled() < inspected.total()) {
      return new TargetState.Begun(inspected.epoch());
    }

    return new TargetState.Recorded(inspected.epoch(), "");
  }

  @Override
  public Optional<String> commit(Epoch<Cut> epoch) throws Exception {
    long total = epoch.messages().stream().mapToLong(Cut::steps).sum();
    long skipped =
        inspected != null && inspected.epoch().equals(epoch.id()) ? inspected.handled() : 0;
    record.write(epoch.writerId(), new HandledRecord.Progress(epoch.id(), skipped, total));
    long position = 0;
    for (Cut cut : epoch.messages()) {
      Fence fence = cut.fence();
      if (fence != null && ++position > skipped) {
        fence.pass(cut.shard(), fences);
        record.write(epoch.writerId(), new HandledRecord.Progress(epoch.id(), position, total));
      }
      var rows = new CutRows<>(allowsRewind ? remaining(cut.chunks()) : cut.chunks(), reader);
      for (long index = 0; index < cut.batches(); index++) {
        if (++position <= skipped) {
          continue;
        }
        if (index * cut.maxRows() < rows.size() && !handle(epoch, cut, rows, index, position)) {
          return Optional.empty();
        }
        record.write(epoch.writerId(), new HandledRecord.Progress(epoch.id(), position, total));
      }
      for (Chunk chunk : cut.chunks()) {
        if (!chunk.file().isEmpty()) {
          spills.folder().delete(chunk.file());
        }
      }
    }
    spills.deleteBefore(
        epoch.messages().stream()
            .map(Cut::deletableBefore)
            .max(Comparator.naturalOrder())
            .orElseThrow());
    return Optional.of("");
  }

  /** Returns false if an earlier attempt, still alive, handled the batch and deleted its files. */
  private boolean handle(Epoch<Cut> epoch, Cut cut, CutRows<T> rows, long index, long position)
      throws Exception {
    long from = index * cut.maxRows();
    long size = Math.min(cut.maxRows(), rows.size() - from);
    try {
      runner.handle(
          epoch.writerId() + "-" + cut.generation(),
          cut.firstId() + index,
          size,
          rows.range(from, size));
      return true;
    } catch (PipelineException e) {
      if (record
          .read(epoch.writerId())
          .filter(now -> now.epoch().number() > epoch.id().number() || now.handled() >= position)
          .isPresent()) {
        return false;
      }
      throw e;
    }
  }

  /** An old snapshot refers to files that were deleted once their rows had been handled. */
  private List<Chunk> remaining(List<Chunk> chunks) throws IOException {
    List<Chunk> remaining = new ArrayList<>();
    for (Chunk chunk : chunks) {
      if (chunk.file().isEmpty() || spills.folder().contains(chunk.file())) {
        remaining.add(chunk);
      } else {
        LOG.warn(
            "Flow '{}' does not repeat the {} rows of {}, which is gone.",
            flow.flow(),
            chunk.rows(),
            chunk.file());
      }
    }
    return remaining;
  }

  @Override
  public void finish() throws IOException {
    spills.deleteBefore(spills.prefix(Long.MAX_VALUE));
  }

  @Override
  public void close() throws Exception {
    runner.close();
  }
}
