package dev.flinkpipelines.spi;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.configuration.ConfigOption;

/**
 * The base of typed builders. A builder only fills the option map, so there is one parser and one
 * validator. Any text value may be a reference such as {@code ${env:NAME}}.
 */
public abstract class SinkBuilder<B extends SinkBuilder<B>> {
  private final Map<String, String> options = new LinkedHashMap<>();

  /** Sets any option by its key. */
  public final B option(String key, String value) {
    options.put(key, value);
    return self();
  }

  @SuppressWarnings("unchecked") // B is the subclass itself.
  protected final B self() {
    return (B) this;
  }

  /** Returns what to pass to {@code createSink}. */
  public final SinkSpec build() {
    return new SinkSpec(format(), options);
  }

  /** Returns the format that takes the options. */
  protected abstract SinkFormat format();

  /** Sets an option to a typed value. */
  protected final <V> B set(ConfigOption<V> option, V value) {
    return option(option.key(), SinkOptions.spell(value));
  }
}
