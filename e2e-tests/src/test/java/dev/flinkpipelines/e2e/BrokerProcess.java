package dev.flinkpipelines.e2e;

import dev.flinkpipelines.testing.local.LocalKafka;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.security.plain.PlainLoginModule;

/**
 * A Kafka broker in a JVM of its own, so that it can be killed. One listener signs in as Event Hubs
 * does.
 */
final class BrokerProcess implements AutoCloseable {
  static final String CONNECTION_STRING =
      "Endpoint=sb://localhost;SharedAccessKeyName=send;SharedAccessKey=key;EntityPath=hub;UseDevelopmentEmulator=true";

  private final Path folder;
  private final int port = Broker.port();
  private final int hubPort = Broker.port();
  private Process process;

  BrokerProcess(Path folder) throws IOException {
    this.folder = Files.createDirectories(folder);
    start();
  }

  String servers() {
    return "127.0.0.1:" + port;
  }

  String hubServers() {
    return "127.0.0.1:" + hubPort;
  }

  void start() throws IOException {
    process =
        new ProcessBuilder(
                Programs.java(
                    List.of("-Xmx768m", "-XX:TieredStopAtLevel=1"),
                    BrokerProcess.class,
                    folder + "/data",
                    "" + port,
                    hubServers()))
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()))
            .start();
    Programs.awaitPort(process, port, folder.resolve("log"));
  }

  public static void main(String[] arguments) throws Exception {
    try (var _ =
        new LocalKafka(
            Path.of(arguments[0]),
            Integer.parseInt(arguments[1]),
            Map.of(
                "listeners",
                "HUB://" + arguments[2],
                "advertised.listeners",
                "HUB://" + arguments[2],
                "listener.security.protocol.map",
                "HUB:SASL_PLAINTEXT",
                "listener.name.hub.sasl.enabled.mechanisms",
                "PLAIN",
                "listener.name.hub.plain.sasl.jaas.config",
                PlainLoginModule.class.getName()
                    + " required user_$ConnectionString=\""
                    + CONNECTION_STRING
                    + "\";",
                "num.partitions",
                "3",
                "broker.session.timeout.ms",
                "2000",
                "broker.heartbeat.interval.ms",
                "300"))) {
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  /** Kills the broker. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
