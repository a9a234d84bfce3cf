package dev.flinkpipelines.internal.model;

import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.spi.SinkSpec;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** The sinks that tests have put in place of declared ones, for every pipeline in this JVM. */
public final class Replacements {
  private static final Map<String, UnaryOperator<SinkSpec>> ACTIVE = new ConcurrentHashMap<>();

  private Replacements() {}

  /**
   * Replaces the sinks of a name with what a function makes of them, until the returned action
   * runs.
   */
  public static Runnable add(String sink, UnaryOperator<SinkSpec> replacement) {
    if (ACTIVE.putIfAbsent(sink, replacement) != null) {
      throw new IllegalStateException(
          "Sink '" + sink + "' is already being replaced. Close the earlier MemorySink.");
    }
    return () -> ACTIVE.remove(sink, replacement);
  }

  /** Reports the names that match no sink, since the test would then write to the real one. */
  public static void check(Definition definition, Consumer<String> problems) {
    List<String> sinks = definition.sinks().stream().map(Dataset::name).toList();
    ACTIVE.keySet().stream()
        .filter(name -> !sinks.contains(name))
        .forEach(name ->
            problems.accept(
                "A MemorySink is to replace sink '"
                    + name
                    + "', but there is no such sink."
                    + Names.suggest(name, sinks)));
  }

  /** Returns a sink as it was declared, or its replacement. */
  public static SinkSpec specOf(Dataset.Sink sink, Formats formats) {
    SinkSpec declared = sink.spec().get();
    UnaryOperator<SinkSpec> replacement = ACTIVE.get(sink.name());
    return replacement == null
        ? declared
        : replacement.apply(
            new SinkSpec(
                declared.format(),
                formats.withDefaults(declared.format().name(), declared.options())));
  }
}
