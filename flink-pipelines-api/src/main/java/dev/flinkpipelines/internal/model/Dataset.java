package dev.flinkpipelines.internal.model;

import dev.flinkpipelines.spi.SinkSpec;
import java.util.function.Supplier;
import org.apache.flink.streaming.api.datastream.DataStream;

/** Something with a name that flows read or write. */
public sealed interface Dataset extends Node {
  String name();

  /**
   * Flows only write to it. Its format is looked up at validation, so that declarations can come in
   * any order.
   */
  record Sink(String name, Supplier<SinkSpec> spec) implements Dataset {
    @Override
    public String label() {
      return "sink '" + name + "'";
    }
  }

  /** A stream that flows may share. */
  record View(String name, DataStream<?> stream) implements Dataset {
    public Scope scope() {
      return new Scope(Scope.Kind.VIEW, name);
    }

    @Override
    public String label() {
      return scope().toString();
    }
  }
}
