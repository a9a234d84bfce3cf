package dev.flinkpipelines.internal.model;

import dev.flinkpipelines.spi.SinkSpec;
import java.util.Map;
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

  /** A Delta table that the pipeline owns: flows write to it, and others read what they commit. */
  record Table(String name, Map<String, String> options, boolean isView) implements Dataset {
    @Override
    public String label() {
      return (isView ? "materialized view '" : "table '") + name + "'";
    }

    /** Leaves out the options, which may be secret. */
    @Override
    public String toString() {
      return label();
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
