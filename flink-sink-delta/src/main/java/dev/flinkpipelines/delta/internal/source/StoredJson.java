package dev.flinkpipelines.delta.internal.source;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.flinkpipelines.failure.PipelineException;
import java.io.IOException;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** The stored form of splits and bookmarks. Version 1 is their components as JSON. */
record StoredJson<V>(Class<V> type) implements SimpleVersionedSerializer<V> {
  private static final ObjectMapper JSON = new ObjectMapper();

  @Override
  public int getVersion() {
    return 1;
  }

  @Override
  public byte[] serialize(V value) throws IOException {
    return JSON.writeValueAsBytes(value);
  }

  @Override
  public V deserialize(int version, byte[] stored) throws IOException {
    if (version != getVersion()) {
      throw new PipelineException(
          "The state of a Delta source has version "
              + version
              + ", which this release cannot read.");
    }
    return JSON.readValue(stored, type);
  }
}
