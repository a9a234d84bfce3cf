package dev.flinkpipelines.kafka.internal.producer;

import dev.flinkpipelines.spi.SinkOptions;
import java.io.Serializable;

/** What the writers need to know of their format. */
public interface ProducerSetup extends Serializable {
  ProducerSettings settings(SinkOptions options);

  Serializers serializers();
}
