package dev.flinkpipelines.internal.source;

import java.util.Optional;
import java.util.ServiceLoader;
import org.apache.flink.api.connector.source.Source;

/** Knows where "now" is for one kind of source. Found by {@link ServiceLoader}. */
public interface SourceAdapter {
  /**
   * Returns, for a source of this kind, one that ends with what is there when it starts. It has the
   * same state, and a snapshot from after its end lets either of the two go on from there.
   */
  <T> Optional<Source<T, ?, ?>> untilNow(Source<T, ?, ?> source);

  /** Asks all adapters. */
  static <T> Optional<Source<T, ?, ?>> adapt(Source<T, ?, ?> source) {
    return ServiceLoader.load(SourceAdapter.class).stream()
        .flatMap(adapter -> adapter.get().untilNow(source).stream())
        .findFirst();
  }
}
