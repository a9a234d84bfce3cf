package dev.flinkpipelines.delta.log;

import dev.flinkpipelines.delta.storage.TableStore;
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
