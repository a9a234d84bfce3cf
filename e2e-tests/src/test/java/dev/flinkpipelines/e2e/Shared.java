package dev.flinkpipelines.e2e;

import java.io.Serializable;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** A handle to an object of the test, for the code that the MiniCluster deserializes and runs. */
record Shared<T>(UUID id) implements Serializable {
  private static final Map<UUID, Object> OBJECTS = new ConcurrentHashMap<>();

  static <T> Shared<T> of(T object) {
    var shared = new Shared<T>(UUID.randomUUID());
    OBJECTS.put(shared.id, object);
    return shared;
  }

  @SuppressWarnings("unchecked")
  T get() {
    return (T) OBJECTS.get(id);
  }
}
