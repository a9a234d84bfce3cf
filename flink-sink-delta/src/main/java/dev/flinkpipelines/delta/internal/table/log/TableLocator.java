package dev.flinkpipelines.delta.internal.table.log;

import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;

/** Where a table is found, and who ratifies its commits. Two threads may use it at once. */
public interface TableLocator extends Closeable {
  /** Who wrote a commit, for the log. */
  String ENGINE_INFO = "flink-pipelines";

  /** Work that a catalog may keep for itself. The names are Unity Catalog's. */
  enum Maintenance {
    DATA_REORGANIZATION,
    METADATA_CLEANUP
  }

  /** Returns the latest version, or empty if the table does not exist. */
  default Optional<Snapshot> load() throws IOException {
    return load(Optional.empty());
  }

  /** Does the same for a version, if one is given. */
  Optional<Snapshot> load(Optional<Long> version) throws IOException;

  /** Creates the table. Returning without doing so means that another writer was first. */
  void create(NewTable table) throws IOException;

  /** Returns the store of a table that was loaded. */
  TableStore store();

  /** Refuses a table that is no longer the one that was loaded, where the log cannot show that. */
  default void requireUnmoved() throws IOException {}

  /** Throws in place of a failed commit's own exception, if it can say more. */
  default void explainCommitFailure(Exception failure) throws IOException {}

  /** Returns whether a table that was loaded may be maintained in this way. */
  default boolean allows(Maintenance work) throws IOException {
    return true;
  }

  /** Returns whether the log alone tells the latest version, with no catalog to ask. */
  boolean isDecidedByLog();
}
