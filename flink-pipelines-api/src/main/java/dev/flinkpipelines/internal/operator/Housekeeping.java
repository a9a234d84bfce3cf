package dev.flinkpipelines.internal.operator;

import java.io.Serializable;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one flow does to storage on behalf of the whole run.
 *
 * @param prunes whether it deletes old runs, which one flow does for all
 * @param removed the flows whose storage goes with the old runs
 * @param refreshId the refresh request that this run applies to it
 * @param isEndless whether one of its sources claims to have no end
 */
public record Housekeeping(
    boolean prunes, Set<String> removed, @Nullable String refreshId, boolean isEndless)
    implements Serializable {
  public static final Housekeeping NONE = new Housekeeping(false, Set.of(), null, false);
}
