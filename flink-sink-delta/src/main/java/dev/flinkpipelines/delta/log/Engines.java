package dev.flinkpipelines.delta.log;

import dev.flinkpipelines.delta.storage.TableStore;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.defaults.engine.DefaultParquetHandler;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.ParquetHandler;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Builds Kernel engines on a {@link TableStore}. */
public final class Engines {
  static {
    SharedCodecs.create();
  }

  private Engines() {}

  public static Engine on(TableStore store) {
    return on(store, Map.of());
  }

  static Engine on(TableStore store, Map<String, Map<String, ?>> amendments) {
    var files = new KernelFiles(store, amendments);
    return new DefaultEngine(files) {
      @Override
      public ParquetHandler getParquetHandler() {
        return new StagingParquetHandler(files, store);
      }
    };
  }

  /**
   * Kernel closes a checkpoint even when reading the log has failed halfway, which would publish a
   * valid file that lacks part of the table. This one is published only after it has succeeded.
   */
  private static final class StagingParquetHandler extends DefaultParquetHandler {
    private final TableStore store;

    StagingParquetHandler(KernelFiles files, TableStore store) {
      super(files);
      this.store = store;
    }

    @Override
    public void writeParquetFileAtomically(
        String path, CloseableIterator<FilteredColumnarBatch> data) throws IOException {
      Path folder = Files.createTempDirectory("delta-checkpoint");
      Path staged = folder.resolve("checkpoint.parquet");
      try {
        new DefaultParquetHandler(new KernelFiles(TableStore.local(), Map.of()))
            .writeParquetFileAtomically(staged.toString(), data);
        store.put(path, out -> Files.copy(staged, out), false);
      } finally {
        Files.deleteIfExists(staged);
        Files.delete(folder);
      }
    }
  }
}
