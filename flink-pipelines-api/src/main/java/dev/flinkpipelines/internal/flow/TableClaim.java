package dev.flinkpipelines.internal.flow;

import dev.flinkpipelines.internal.storage.TableHistory;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.Serializable;
import java.util.Map;
import org.apache.flink.table.types.logical.RowType;

/**
 * What a run asks of one of the pipeline's tables. Its writers make it so, and its readers wait for
 * that.
 *
 * @param columns those of all flows into the table
 * @param generation what to note in storage if the run begins one
 * @param refreshedTables the options of all tables that the run empties, by name
 * @param isAwaited whether its flows must note how far they have committed, for a triggered run
 */
public record TableClaim(
    String name,
    String pipeline,
    boolean isView,
    RowType columns,
    Start start,
    TableHistory.Generation generation,
    Map<String, SinkOptions> refreshedTables,
    boolean isAwaited)
    implements Serializable {

  /** The option, and the table property, that keeps a table from being emptied. */
  public static final String RESET_ALLOWED = "pipelines.reset.allowed";

  /** How a run finds a table. */
  public enum Start {
    /** The run knows of no rows that the pipeline has written to it. */
    NEW,
    CONTINUED,
    REFRESHED
  }

  /** Returns the stamp of the generations that this run begins. */
  public String stamp() {
    return generation.run().toString();
  }
}
