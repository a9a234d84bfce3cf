package dev.flinkpipelines.kafka.internal.flink;

import dev.flinkpipelines.internal.flink.Fields;
import dev.flinkpipelines.internal.source.SourceAdapter;
import java.util.Optional;
import java.util.Properties;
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
    Object stop = Fields.read(kafka, "stoppingOffsetsInitializer");
    return stop instanceof NoStoppingOffsetsInitializer
            || OffsetsInitializer.latest().getClass().isInstance(stop)
        ? Optional.of(
            new TopicsUntilNow<>((KafkaSource<T>) kafka, (Properties) Fields.read(kafka, "props")))
        : Optional.empty();
  }
}
