package dev.flinkpipelines.delta.internal.table.log;

import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flow.TableClaim;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** The properties by which a table says whose it is, and which run last emptied or created it. */
public final class Ownership {
  public static final String OWNER = "pipelines.owner";
  public static final String GENERATION = "pipelines.generation";

  private Ownership() {}

  /** Returns the stamp of a table's generation, which is empty if no pipeline owns it. */
  public static String generation(Snapshot table) {
    return table.getTableProperties().getOrDefault(GENERATION, "");
  }

  /** Returns a table's latest version, if that is of the generation that a run writes and reads. */
  public static Optional<Snapshot> ready(TableLog log, TableClaim claim) throws IOException {
    Optional<Snapshot> table = log.latest();
    if (table.isEmpty()) {
      return table;
    }
    String owner = table.get().getTableProperties().get(OWNER);
    boolean isOwn = claim.pipeline().equals(owner);
    boolean isReady =
        (isOwn && generation(table.get()).equals(claim.stamp()))
            || switch (claim.start()) {
              case CONTINUED -> isOwn || owner == null;
              case NEW -> owner == null && !claim.isView() && holdsRows(log, table.get());
              case REFRESHED -> false;
            };
    return isReady ? table : Optional.empty();
  }

  public static boolean holdsRows(TableLog log, Snapshot table) throws IOException {
    var found = new AtomicBoolean();
    TableFile.forEach(table, log.store(), _ -> found.set(true));
    return found.get();
  }

  /** Refuses files that were written for a table before it was last emptied. */
  public static void requireSameGeneration(TableLayout written, TableLayout current) {
    String generation = written.properties().get(GENERATION);
    if (generation != null
        && !generation.equals(current.properties().getOrDefault(GENERATION, generation))) {
      throw new PipelineException(
          "the table was rebuilt after these rows were written, so they are not committed. Run the"
              + " pipeline from its newest snapshot, or rebuild the table again with"
              + " fullRefresh(...).");
    }
  }
}
