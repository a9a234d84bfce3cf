package dev.flinkpipelines.delta.internal.table.log;

import dev.flinkpipelines.delta.internal.table.adapter.SharedCodecs;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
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
    return DefaultEngine.create(new KernelFiles(store, amendments));
  }
}
