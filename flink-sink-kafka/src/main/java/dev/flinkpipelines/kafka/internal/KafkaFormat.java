package dev.flinkpipelines.kafka.internal;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.kafka.internal.flink.AtLeastOnceSink;
import dev.flinkpipelines.kafka.internal.flink.ExactlyOnceSink;
import dev.flinkpipelines.kafka.internal.producer.Endpoint;
import dev.flinkpipelines.kafka.internal.producer.EventHubsLimits;
import dev.flinkpipelines.kafka.internal.producer.KafkaOptions;
import dev.flinkpipelines.kafka.internal.producer.ProducerChecks;
import dev.flinkpipelines.kafka.internal.producer.ProducerSettings;
import dev.flinkpipelines.kafka.internal.producer.ProducerSetup;
import dev.flinkpipelines.kafka.internal.producer.RecordColumns;
import dev.flinkpipelines.kafka.internal.producer.Serializers;
import dev.flinkpipelines.spi.BatchWriter;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.KeyReader;
import dev.flinkpipelines.spi.RowCheck;
import dev.flinkpipelines.spi.SinkFormat;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;

/**
 * Format {@code kafka}. Found by {@link ServiceLoader}. A service that speaks Kafka's protocol
 * extends it with options of its own, and says in {@link #endpoint} what they come to.
 */
public class KafkaFormat implements SinkFormat, ProducerSetup {
  private static final long serialVersionUID = 1L;

  private final Serializers serializers;

  public KafkaFormat() {
    this(Serializers.NONE);
  }

  public KafkaFormat(Serializers serializers) {
    this.serializers = serializers;
  }

  @Override
  public String name() {
    return "kafka";
  }

  @Override
  public List<ConfigOption<?>> options() {
    return KafkaOptions.ALL;
  }

  /** A user's serializer might keep the element. */
  @Override
  public final boolean borrowsRows() {
    return serializers.equals(Serializers.NONE);
  }

  /**
   * Derives the endpoint from the options that are known so far.
   *
   * @throws PipelineException if they do not describe one
   */
  protected Endpoint endpoint(SinkOptions options) {
    if (!options.has(KafkaOptions.SERVERS)) {
      throw new PipelineException(Problem.ofOption(KafkaOptions.SERVERS.key(), "is required."));
    }
    return new Endpoint(Map.of(), Optional.empty(), false);
  }

  /** Returns whether the options name a topic, or may turn out to once references are resolved. */
  protected boolean namesTopic(SinkOptions options) {
    return options.has(KafkaOptions.TOPIC);
  }

  @Override
  public void checkOptions(SinkOptions options, Consumer<String> problems) {
    if (options.has(KafkaOptions.SERVICE_CREDENTIAL)) {
      problems.accept(
          "option 'databricks.serviceCredential' works only inside Databricks. For Event Hubs use"
              + " format 'eventhubs' with 'entra.*' options or a token supplier; otherwise set"
              + " 'kafka.sasl.mechanism' and 'kafka.sasl.jaas.config'.");
    }
    if (options
        .find(KafkaOptions.TOPIC)
        .filter(topic -> !KafkaOptions.isTopicName(topic))
        .isPresent()) {
      problems.accept(
          "option 'topic' must be one name of up to 249 letters, digits, '.', '_' and '-'.");
    }
    ProducerChecks.check(options, problems);
    ProducerSettings settings = settings(options);
    if (settings.isEventHubs()) {
      EventHubsLimits.check(settings.values(), problems);
    }
  }

  @Override
  public final void checkFlow(FlowContext<?> flow, Consumer<String> problems) {
    RecordColumns.check(flow, serializers, namesTopic(flow.options()), problems);
  }

  @Override
  public final Optional<String> refusesUpdates(FlowContext<?> flow) {
    if (serializers.key() != null) {
      return Optional.of(
          "updates cannot use a key serializer. Replace it with the option 'key.columns'.");
    } else if (!routing(flow).isKeyed()) {
      return Optional.of(
          "updates need a key. Set the option 'key.columns', or send a column 'key' beside"
              + " 'value'.");
    } else if (flow.options().has(KafkaOptions.GUARANTEE)) {
      return Optional.empty();
    }
    ProducerSettings settings = settings(flow.options());
    if (!settings.isEventHubs() && ProducerSettings.isIdempotent(settings.values())) {
      return Optional.empty();
    }
    return Optional.of(
        ("updates need transactions, or a writer that was cut off can put an old value over a key's"
             + " newest. %s, or accept that risk by setting 'deliveryGuarantee' to at-least-once.")
            .formatted(
                settings.isEventHubs()
                    ? "Set 'deliveryGuarantee' to exactly-once on the Premium and Dedicated tiers"
                    : "Remove 'kafka.acks' and 'kafka.enable.idempotence', which rule them out"));
  }

  @Override
  public final Routing routing(FlowContext<?> flow) {
    SinkOptions options = flow.options();
    if (options.has(KafkaOptions.KEY_COLUMNS)) {
      return Routing.by(
          KeyColumns.find(flow.rowMapper().type(), options, KafkaOptions.KEY_COLUMNS), false);
    }
    int key = serializers.equals(Serializers.NONE) ? columns(flow).key() : RecordColumns.ABSENT;
    return key == RecordColumns.ABSENT ? Routing.NONE : Routing.by(new int[] {key}, false);
  }

  /** A record replaces only those of its key in the same topic and partition. */
  @Override
  public final KeyReader openKeyReader(FlowContext<?> flow, Configuration flinkSettings) {
    RecordColumns columns = columns(flow);
    boolean rowsNameTopics = settings(flow.resolveOptions()).topic().isEmpty();
    return KeyReader.of(
        flow.rowMapper().type(),
        Stream.concat(
                routing(flow).key().stream(),
                Stream.of(
                    rowsNameTopics ? columns.topic() : RecordColumns.ABSENT, columns.partition()))
            .filter(position -> position != RecordColumns.ABSENT)
            .toList());
  }

  private RecordColumns columns(FlowContext<?> flow) {
    return RecordColumns.of(flow, serializers);
  }

  @Override
  public final List<String> namedColumns(SinkOptions options) {
    return KafkaOptions.COLUMNS.stream().flatMap(option -> options.names(option).stream()).toList();
  }

  @Override
  public final Optional<Duration> pendingLifetime(FlowContext<?> flow) {
    return usesTransactions(flow)
        ? Optional.of(settings(flow.resolveOptions()).transactionTimeout())
        : Optional.empty();
  }

  @Override
  public final Optional<String> keyOption() {
    return Optional.of(KafkaOptions.KEY_COLUMNS.key());
  }

  @Override
  public final <T> RowCheck<T> openRowCheck(FlowContext<T> flow, RuntimeContext task)
      throws Exception {
    return new RecordCheck<>(flow, this, task);
  }

  @Override
  public final <T> Transformation<?> attach(FlowContext<T> flow, DataStream<T> rows) {
    DataStreamSink<T> sink;
    if (usesTransactions(flow)) {
      settings(flow.options())
          .requireTransactionsOutlast(
              Duration.ofMillis(rows.getExecutionEnvironment().getCheckpointInterval()));
      sink = rows.sinkTo(new ExactlyOnceSink<>(flow, this)).uid(flow.sinkUid("transactions"));
    } else {
      sink = rows.sinkTo(new AtLeastOnceSink<>(flow, this)).uid(flow.uid("send"));
    }
    Transformations.follow(
        sink.name(flow.operatorName("send")).getTransformation(), rows.getTransformation());
    return sink.getTransformation();
  }

  /**
   * A writer that Flink has given up on may still be sending. That only repeats an appended row,
   * but it would put an old value over a key's newest, and nothing but a transaction fences it.
   */
  private static boolean usesTransactions(FlowContext<?> flow) {
    return flow.options().has(KafkaOptions.GUARANTEE)
        ? KafkaOptions.isExactlyOnce(flow.options())
        : flow.updates();
  }

  @Override
  public final <T> BatchWriter<T> openBatchWriter(FlowContext<T> flow, RuntimeContext task)
      throws IOException {
    if (KafkaOptions.isExactlyOnce(flow.resolveOptions())) {
      throw new PipelineException(
          "a write to Kafka from a batch handler is at-least-once. Remove the option"
              + " 'deliveryGuarantee'.");
    }
    return new AtLeastOnceSink<>(flow, this).createBatchWriter(task);
  }

  @Override
  public final ProducerSettings settings(SinkOptions options) {
    return ProducerSettings.of(options, endpoint(options));
  }

  @Override
  public final Serializers serializers() {
    return serializers;
  }
}
