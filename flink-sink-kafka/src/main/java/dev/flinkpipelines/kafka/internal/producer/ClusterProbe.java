package dev.flinkpipelines.kafka.internal.producer;

import static java.util.stream.Collectors.toMap;

import dev.flinkpipelines.failure.PipelineException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.sink2.InitContext;
import org.apache.flink.util.ExceptionUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Checks the brokers and each topic before the first record goes there. Left to itself, the
 * producer answers a wrong address, a failed handshake and a missing topic with one and the same
 * timeout.
 */
public final class ClusterProbe {
  private static final int SOCKET_TIMEOUT_MILLIS = 2000;

  private final ProducerSettings settings;
  private final Duration timeout;
  private final Map<String, Integer> partitionCounts = new HashMap<>();
  private boolean firstContact;

  /**
   * Prepares to probe.
   *
   * @param firstContact whether the job has never reached the brokers. Silence then means a wrong
   *     address; later it means an outage, which restarts ride out.
   */
  public ClusterProbe(ProducerSettings settings, boolean firstContact) {
    this.settings = settings;
    this.timeout = settings.options().get(KafkaOptions.CONNECT_TIMEOUT);
    this.firstContact = firstContact;
  }

  /** Attempt numbers alone would not do: they start again with each JobManager. */
  public static boolean isFirstContact(InitContext task) {
    return task.getTaskInfo().getAttemptNumber() == 0 && task.getRestoredCheckpointId().isEmpty();
  }

  /** Checks the topic of the options or, if rows name their topics, the brokers alone. */
  public void checkStart() throws IOException {
    if (settings.topic().isPresent()) {
      check(settings.topic().get(), null);
      return;
    }
    try {
      var _ =
          ask(admin ->
              admin
                  .describeCluster(new DescribeClusterOptions().timeoutMs(timeoutMillis()))
                  .nodes());
      firstContact = false;
    } catch (CompletionException e) {
      throw e.getCause() instanceof TimeoutException
          ? explainTimeout(e)
          : new IOException(e.getCause());
    }
  }

  public void check(String topic, @Nullable Integer partition) throws IOException {
    int needed = partition == null ? 0 : partition;
    if (needed < partitionCounts.getOrDefault(topic, 0)) {
      return;
    }
    int count = countPartitions(topic);
    awaitLeaders(topic, count);
    if (settings.topic().isEmpty()
        && !partitionCounts.containsKey(topic)
        && batchLimit(topic) < settings.batchSize()) {
      throw new PipelineException(
          "topic '%s' takes batches of at most %d bytes. Lower 'kafka.batch.size' to that."
              .formatted(topic, batchLimit(topic)));
    }
    partitionCounts.put(topic, count);
    requirePartition(topic, needed, count);
  }

  /** Refuses a partition that is not among those of its topic. */
  public static void requirePartition(String topic, int partition, int count) {
    if (partition >= count) {
      throw new PipelineException(
          "a row names partition %d, but topic '%s' has %d.".formatted(partition, topic, count));
    }
  }

  /** Returns the number of a topic's partitions, if the broker will say. */
  public OptionalInt partitionsIfKnown(String topic) throws IOException {
    try {
      return OptionalInt.of(
          ask(admin ->
                  admin
                      .describeTopics(
                          List.of(topic), new DescribeTopicsOptions().timeoutMs(timeoutMillis()))
                      .allTopicNames())
              .values()
              .iterator()
              .next()
              .partitions()
              .size());
    } catch (CompletionException _) {
      return OptionalInt.empty();
    }
  }

  /**
   * Returns the largest batch that a topic takes, as far as the broker will say. The producer can
   * stall for good trying to split a larger one.
   */
  public int batchLimit(String topic) throws IOException {
    if (settings.isEventHubs()) {
      return Integer.MAX_VALUE;
    }
    try {
      var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
      ConfigEntry limit =
          ask(admin ->
                  admin
                      .describeConfigs(
                          List.of(resource),
                          new DescribeConfigsOptions().timeoutMs(timeoutMillis()))
                      .all())
              .values()
              .iterator()
              .next()
              .get("max.message.bytes");
      return limit == null ? Integer.MAX_VALUE : Integer.parseInt(limit.value());
    } catch (CompletionException notPermitted) {
      return Integer.MAX_VALUE;
    }
  }

  /**
   * A new partition is announced before its leader takes records. If a first batch is refused and
   * the second is not, the producer's sequence is broken until its delivery times out.
   */
  private void awaitLeaders(String topic, int partitions) throws IOException {
    if (settings.isEventHubs()) {
      return;
    }
    Map<TopicPartition, OffsetSpec> ends =
        IntStream.range(0, partitions)
            .boxed()
            .collect(
                toMap(partition -> new TopicPartition(topic, partition), _ -> OffsetSpec.latest()));
    try {
      var _ =
          ask(admin ->
              admin.listOffsets(ends, new ListOffsetsOptions().timeoutMs(timeoutMillis())).all());
    } catch (CompletionException someAreDown) {
      // The producer can still write to the others, and says what is wrong with these.
    }
  }

  /**
   * Waits for the answer to one request.
   *
   * @throws CompletionException with the reason why there is none
   */
  private <R> R ask(Function<Admin, KafkaFuture<R>> request) throws IOException {
    Admin admin = connect(() -> Admin.create(settings.toProperties()));
    try {
      return request.apply(admin).toCompletionStage().toCompletableFuture().join();
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  private int timeoutMillis() {
    return (int) timeout.toMillis();
  }

  /** Asks as a producer does, so that a broker that creates topics on demand does so. */
  private int countPartitions(String topic) throws IOException {
    Properties properties = settings.toProperties();
    properties.put("max.block.ms", Long.toString(timeout.toMillis()));
    Producer<byte[], byte[]> producer =
        connect(() ->
            new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer()));
    try {
      int count = producer.partitionsFor(topic).size();
      firstContact = false;
      return count;
    } catch (TimeoutException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        throw new PipelineException(
            "%s '%s' does not exist on %s. Create it first."
                .formatted(
                    settings.isEventHubs() ? "event hub" : "topic", topic, settings.servers()),
            e);
      }
      throw explainTimeout(e);
    } finally {
      producer.close(Duration.ZERO);
    }
  }

  private <C> C connect(Supplier<C> client) throws IOException {
    try {
      return client.get();
    } catch (KafkaException e) {
      if (ExceptionUtils.findThrowableWithMessage(e, "No resolvable bootstrap urls").isPresent()) {
        throw unreachable("no host name in " + settings.servers() + " can be resolved.", e);
      }
      throw e;
    }
  }

  private IOException explainTimeout(Exception cause) {
    if (Arrays.stream(settings.servers().split(",")).noneMatch(ClusterProbe::acceptsConnections)) {
      return unreachable(
          "no broker at %s is reachable (tried for %d s). Check the address and the network."
              .formatted(settings.servers(), timeout.toSeconds()),
          cause);
    }
    return unreachable(
        settings.servers()
            + " accepts connections but does not complete Kafka's handshake. Check"
            + " 'kafka.security.protocol', and that the brokers' advertised addresses are"
            + " reachable.",
        cause);
  }

  private IOException unreachable(String problem, Exception cause) {
    if (firstContact) {
      throw new PipelineException(problem, cause);
    }
    return new IOException(problem, cause);
  }

  private static boolean acceptsConnections(String server) {
    String address = server.strip().replaceFirst("^\\w+://", "");
    int colon = address.lastIndexOf(':');
    try (var socket = new Socket()) {
      socket.connect(
          new InetSocketAddress(
              address.substring(0, colon), Integer.parseInt(address.substring(colon + 1))),
          SOCKET_TIMEOUT_MILLIS);
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
