package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.internal.storage.Folder;
import java.io.IOException;

/**
 * A point in every shard's batches that none passes before all have reached it. One follows each
 * change of {@link Sharding}, so that a key's later rows never overtake those in its former shard.
 *
 * @param deletableBefore as {@link Chunk#deletableBefore}, since a shard may get no further chunk
 */
record Fence(String id, int shards, String deletableBefore) {
  private static final long FIRST_PAUSE_MILLIS = 10;
  private static final long MAX_PAUSE_MILLIS = 1000;

  /** Says that a shard has handled all that lies before the fence, and waits for the others. */
  void pass(int shard, Folder fences) throws IOException, InterruptedException {
    Folder arrivals = fences.resolve(id);
    arrivals.mark(Integer.toString(shard));
    for (long pause = FIRST_PAUSE_MILLIS;
        arrivals.list().size() < shards;
        pause = Math.min(MAX_PAUSE_MILLIS, pause * 3 / 2)) {
      Thread.sleep(pause);
    }
  }
}
