package dev.flinkpipelines.spi;

import java.io.Serializable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A format with its options, as a typed builder returns them.
 *
 * <p>A format instance, not a name, so that it can carry what no string can: a serializer, a token
 * supplier or a handler.
 */
public record SinkSpec(SinkFormat format, Map<String, String> options) implements Serializable {
  public SinkSpec {
    options = Collections.unmodifiableMap(new LinkedHashMap<>(options));
  }

  /** Leaves out the values, which may be secret. */
  @Override
  public String toString() {
    return format.name() + options.keySet();
  }
}
