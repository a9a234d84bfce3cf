package dev.flinkpipelines.internal.model;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.spi.SinkFormat;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.SinkSpec;
import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The formats that a pipeline can name, with the options that it has set for all their sinks. */
public final class Formats implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final Map<String, String> ARTIFACTS =
      Map.of(
          "delta",
          "flink-sink-delta",
          "kafka",
          "flink-sink-kafka",
          "eventhubs",
          "flink-sink-eventhubs");

  private final TreeMap<String, SinkFormat> registered =
      new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final TreeMap<String, Map<String, String>> defaults =
      new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  public void register(SinkFormat format) {
    registered.put(format.name(), format);
  }

  public void addDefaults(String format, Map<String, String> options) {
    Map<String, String> known =
        defaults.computeIfAbsent(format.strip(), _ -> new TreeMap<>(String.CASE_INSENSITIVE_ORDER));
    options.forEach((key, value) -> known.put(key.strip(), value));
  }

  /** Returns the names of the formats that were given defaults. */
  public Set<String> withDefaults() {
    return Collections.unmodifiableSet(defaults.keySet());
  }

  /**
   * Finds a registered format, or else one on the class path.
   *
   * @throws PipelineException if there is none of that name
   */
  public SinkFormat find(String name) {
    Map<String, SinkFormat> known = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    ServiceLoader.load(SinkFormat.class).forEach(format -> known.put(format.name(), format));
    known.putAll(registered);
    SinkFormat format = known.get(name.strip());
    if (format != null) {
      return format;
    }
    String artifact = ARTIFACTS.get(name.strip().toLowerCase(Locale.ROOT));
    Set<String> names = new HashSet<>(ARTIFACTS.keySet());
    names.addAll(known.keySet());
    throw new PipelineException(
        artifact == null
            ? "unknown format '" + name + "'." + Names.suggest(name, names)
            : "format '%s' is not on the class path. Add dev.flinkpipelines:%s, and merge META-INF/services when you shade the JAR."
                .formatted(name, artifact));
  }

  /** Checks a sink's options, on top of the defaults for its format. */
  public SinkOptions parse(SinkSpec sink, Consumer<String> problems) {
    return SinkOptions.parse(
        sink.format(), withDefaults(sink.format().name(), sink.options()), problems);
  }

  /** Returns options together with those of a format's defaults that they do not replace. */
  public Map<String, String> withDefaults(String format, Map<String, String> given) {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(defaults.getOrDefault(format, Map.of()));
    given.keySet().forEach(key -> options.remove(key.strip()));
    Map<String, String> merged = new HashMap<>(options);
    merged.putAll(given);
    return merged;
  }
}
