package dev.flinkpipelines.internal.trigger;

import dev.flinkpipelines.internal.storage.RunStorage;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is done when a source has ended.
 *
 * @param uid the source's
 * @param storage null unless the run stops once all held sources have ended
 * @param isHeld whether the source's task goes on, as it must to keep its state
 * @param awaited the uids of the sources that end by themselves
 * @param watermarkDelay how long Flink may take to send the watermark of the last row
 */
public record Watch(
    String uid,
    @Nullable RunStorage storage,
    boolean isHeld,
    Set<String> awaited,
    Duration watermarkDelay)
    implements Serializable {
  /** Returns whether a complete checkpoint of this run holds all that the source had. */
  boolean hasRecordedEnd() throws IOException {
    return isHeld && storage != null && storage.catchUp().marks().haveEnded(Set.of(uid));
  }
}
