package dev.flinkpipelines.examples.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.jspecify.annotations.Nullable;

/** A real single-node Kafka broker on loopback. Its data stays in its folder. */
public final class LocalKafka implements AutoCloseable {
  private static final String CLUSTER_ID = "ZmxpbmstcGlwZWxpbmVzIQ";

  private final String servers;
  private final Map<String, String> settings = new HashMap<>();
  private @Nullable KafkaRaftServer server;

  /**
   * Starts a broker.
   *
   * @param overrides broker settings; listeners among them are added to the plain one
   */
  public LocalKafka(Path folder, int port, Map<String, String> overrides) throws Exception {
    servers = "127.0.0.1:" + port;
    String controller = "127.0.0.1:" + freePort();
    settings.put("process.roles", "broker,controller");
    settings.put("node.id", "1");
    settings.put("log.dirs", folder.toAbsolutePath().toString());
    settings.put("controller.quorum.voters", "1@" + controller);
    settings.put("controller.listener.names", "CONTROLLER");
    settings.put("inter.broker.listener.name", "PLAINTEXT");
    settings.put("log.cleaner.dedupe.buffer.size", "2097152");
    List.of(
            "offsets.topic.replication.factor",
            "offsets.topic.num.partitions",
            "transaction.state.log.replication.factor",
            "transaction.state.log.min.isr",
            "transaction.state.log.num.partitions")
        .forEach(key -> settings.put(key, "1"));
    settings.putAll(overrides);
    Map.of(
            "listeners",
            "PLAINTEXT://" + servers + ",CONTROLLER://" + controller,
            "advertised.listeners",
            "PLAINTEXT://" + servers,
            "listener.security.protocol.map",
            "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT")
        .forEach((key, own) -> settings.merge(key, own, (given, _) -> own + "," + given));
    String data = folder.toAbsolutePath().toString();
    new Formatter()
        .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
        .setNodeId(1)
        .setClusterId(CLUSTER_ID)
        .addDirectory(data)
        .setMetadataLogDirectory(data)
        .setControllerListenerName("CONTROLLER")
        .setIgnoreFormatted(true)
        .run();
    start();
  }

  public LocalKafka(Path folder) throws Exception {
    this(folder, freePort(), Map.of());
  }

  public static int freePort() throws IOException {
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  /** Returns the value for {@code kafka.bootstrap.servers}. */
  public String servers() {
    return servers;
  }

  /** Starts the broker again after {@link #close}. */
  public void start() {
    server = new KafkaRaftServer(new KafkaConfig(settings, false), Time.SYSTEM);
    try {
      server.startup();
    } catch (RuntimeException | Error e) {
      // The controller may be up already, and its threads would keep the JVM alive.
      close();
      throw e;
    }
  }

  public Admin admin() {
    return Admin.create(Map.<String, Object>of("bootstrap.servers", servers));
  }

  /** Hands over every committed record that a topic holds now. */
  public void read(String topic, Consumer<ConsumerRecord<byte[], byte[]>> records) {
    read(servers, topic, records);
  }

  /** Does the same for any broker. */
  public static void read(
      String servers, String topic, Consumer<ConsumerRecord<byte[], byte[]>> records) {
    Map<String, Object> client =
        Map.of(
            "bootstrap.servers",
            servers,
            "isolation.level",
            "read_committed",
            "allow.auto.create.topics",
            false,
            "max.poll.records",
            10_000,
            "fetch.max.wait.ms",
            20);
    try (var consumer =
        new KafkaConsumer<>(client, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic).stream()
              .map(info -> new TopicPartition(topic, info.partition()))
              .toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (ends.entrySet().stream()
          .anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
        consumer.poll(Duration.ofMillis(20)).forEach(records);
      }
    }
  }

  @Override
  public void close() {
    if (server != null) {
      server.shutdown();
      server.awaitShutdown();
      server = null;
    }
  }
}
