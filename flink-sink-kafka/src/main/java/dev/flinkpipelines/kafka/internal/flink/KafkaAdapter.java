package dev.flinkpipelines.kafka.internal.flink;

import dev.flinkpipelines.internal.source.SourceAdapter;
import java.util.Optional;
import java.util.Properties;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.NoStoppingOffsetsInitializer;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;

/** Bounds Flink's Kafka source, unless it has stopping offsets of its own other than the latest. */
public final class KafkaAdapter implements SourceAdapter {
  @Override
  @SuppressWarnings("unchecked") // A source has one type of elements.
  public <T> Optional<Source<T, ?, ?>> untilNow(Source<T, ?, ?> source) {
    if (!(source instanceof KafkaSource<?> kafka)) {
      return Optional.empty();
    }
    Object stop = field(kafka, "stoppingOffsetsInitializer");
    return stop instanceof NoStoppingOffsetsInitializer
            || OffsetsInitializer.latest().getClass().isInstance(stop)
        ? Optional.of(
            new TopicsUntilNow<>((KafkaSource<T>) kafka, (Properties) field(kafka, "props")))
        : Optional.empty();
  }

  /** The source has no getters for how it was built. */
  private static Object field(KafkaSource<?> source, String name) {
    try {
      return FieldUtils.readField(source, name, true);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("This version of the Kafka connector cannot be bounded", e);
    }
  }
}
