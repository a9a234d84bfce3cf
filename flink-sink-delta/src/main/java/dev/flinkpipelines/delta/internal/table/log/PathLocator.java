package dev.flinkpipelines.delta.internal.table.log;

import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.Snapshot;
import io.delta.kernel.SnapshotBuilder;
import io.delta.kernel.TableManager;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.exceptions.KernelException;
import io.delta.kernel.exceptions.TableNotFoundException;
import java.io.IOException;
import java.util.Optional;

/** A table that is known by its location alone. */
public final class PathLocator implements TableLocator {
  private final String location;
  private final TableStore store;
  private final Engine engine;

  public PathLocator(String location, TableStore store) {
    this.location = store.qualify(location);
    this.store = store;
    this.engine = Engines.on(store);
  }

  @Override
  public Optional<Snapshot> load(Optional<Long> version) {
    try {
      SnapshotBuilder table = TableManager.loadSnapshot(location);
      return Optional.of(version.map(table::atVersion).orElse(table).build(engine));
    } catch (TableNotFoundException absent) {
      return Optional.empty();
    } catch (IllegalArgumentException | KernelException e) {
      if (String.valueOf(e.getMessage()).contains("maxCatalogVersion")) {
        throw new PipelineException(
            "the table at "
                + location
                + " is managed by a catalog (catalogManaged). Name it with the option 'tableName',"
                + " not 'path'.",
            e);
      }
      throw e;
    }
  }

  @Override
  public void create(NewTable table) throws IOException {
    store.requireAtomicCreate(location + "/_delta_log");
    table.commit(
        TableManager.buildCreateTableTransaction(location, table.schema(), ENGINE_INFO), store);
  }

  @Override
  public TableStore store() {
    return store;
  }

  @Override
  public boolean isDecidedByLog() {
    return true;
  }

  @Override
  public void close() throws IOException {
    store.close();
  }
}
