package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.storage.Folder;
import dev.flinkpipelines.internal.storage.RunId;
import dev.flinkpipelines.internal.storage.RunStorage;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.io.Serializable;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A flow's part of pipeline storage: what its shards share, and the folders of each. */
record BatchStorage(Folder sink, RunId run, int generation) implements Serializable {
  private static final Pattern COUNT = Pattern.compile("\\d{1,3}");

  static BatchStorage of(FlowContext<?> flow) {
    RunStorage storage = FlowIdentity.of(flow).storage();
    if (storage == null) {
      throw new PipelineException(
          "foreach-batch keeps its batches in storage. Call pipeline.storage(...).");
    }
    return new BatchStorage(
        storage.pipeline().sinkFolder(FlowIdentity.of(flow).id()),
        storage.run(),
        FlowIdentity.of(flow).generation());
  }

  SpillFolder spills(int shard) {
    return new SpillFolder(own("spill", shard), run);
  }

  Folder handled(int shard) {
    return own("handled", shard);
  }

  private Folder own(String name, int shard) {
    return sink.resolve(shard == 0 ? name : name + "-" + shard);
  }

  Folder fences() {
    return sink.resolve("fences");
  }

  /**
   * Notes that some shards get work. State cannot hold that, since their work outlives a refresh.
   */
  void recordUse(int shards) throws IOException {
    if (shards > 1) {
      sink.resolve("shards").mark(Integer.toString(shards));
    }
  }

  int shardsEverUsed() throws IOException {
    Folder counts = sink.resolve("shards");
    return counts.list().stream()
        .mapToInt(name -> Integer.parseInt(counts.parse(name, COUNT).group()))
        .max()
        .orElse(1);
  }

  /**
   * Notes that shards have ended, and returns whether all have. Some may have done so in an earlier
   * run.
   */
  boolean markEnded(int[] shards) throws IOException {
    int used = shardsEverUsed();
    if (used == 1) {
      return IntStream.of(shards).anyMatch(shard -> shard == 0);
    }
    for (int shard : shards) {
      if (shard < used) {
        ends().mark(Integer.toString(shard));
      }
    }
    return ends().list().size() == used;
  }

  /** Notes that a shard may have work again, as after a rewind. */
  void reopen(int shard) throws IOException {
    ends().delete(Integer.toString(shard));
  }

  private Folder ends() {
    return sink.resolve("ended").resolve(Integer.toString(generation));
  }
}
