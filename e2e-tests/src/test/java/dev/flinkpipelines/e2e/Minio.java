package dev.flinkpipelines.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A MinIO server on loopback with the bucket {@code lake}. */
final class Minio implements AutoCloseable {
  private static final String USER = "tester";
  private static final String PASSWORD = "SECRET-minio";

  final int port = Broker.port();
  private final Process process;

  Minio(Path folder) throws Exception {
    var server =
        new ProcessBuilder(
                "minio",
                "server",
                "--quiet",
                "--address",
                "127.0.0.1:" + port,
                "--console-address",
                "127.0.0.1:" + Broker.port(),
                folder.resolve("data").toString())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile());
    server
        .environment()
        .putAll(
            Map.of(
                "MINIO_ROOT_USER",
                USER,
                "MINIO_ROOT_PASSWORD",
                PASSWORD,
                "MINIO_UPDATE",
                "off",
                "MINIO_BROWSER",
                "off"));
    process = server.start();
    Programs.awaitPort(process, port, folder.resolve("log"));
    Rig.eventually(() -> signed("s3", "-X", "PUT", endpoint() + "/lake"));
  }

  String endpoint() {
    return "http://127.0.0.1:" + port;
  }

  /** Returns the options that find this server, without credentials. */
  Map<String, String> address() {
    return Map.of(
        "fs.s3a.endpoint",
        endpoint(),
        "fs.s3a.endpoint.region",
        "us-east-1",
        "fs.s3a.path.style.access",
        "true",
        "fs.s3a.connection.ssl.enabled",
        "false");
  }

  Map<String, String> options() {
    Map<String, String> options = new HashMap<>(address());
    options.putAll(
        Map.of(
            "fs.s3a.aws.credentials.provider",
            "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "fs.s3a.access.key",
            USER,
            "fs.s3a.secret.key",
            PASSWORD));
    return options;
  }

  /** Returns a temporary key, its secret and its session token. */
  List<String> temporaryCredentials() throws Exception {
    String reply = signed("sts", "-d", "Action=AssumeRole&Version=2011-06-15", endpoint() + "/");
    return Stream.of("AccessKeyId", "SecretAccessKey", "SessionToken")
        .map(tag -> reply.replaceFirst("(?s).*<" + tag + ">(.*)</" + tag + ">.*", "$1"))
        .toList();
  }

  /** Returns the names of the files right in a folder. */
  List<String> list(String folder) throws Exception {
    String prefix = folder.replaceFirst("s3a?://lake/", "");
    return Pattern.compile("<Key>([^<]*)")
        .matcher(
            signed(
                "s3",
                endpoint() + "/lake?delimiter=%2F&prefix=" + URLEncoder.encode(prefix, UTF_8)))
        .results()
        .map(key -> key.group(1).substring(prefix.length()))
        .toList();
  }

  private static String signed(String service, String... request) throws Exception {
    String emptyBody =
        "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    return Programs.run(
        Stream.of(
                List.of(
                    "curl",
                    "-sS",
                    "--fail-with-body",
                    "--aws-sigv4",
                    "aws:amz:us-east-1:" + service,
                    "-u",
                    USER + ":" + PASSWORD),
                service.equals("s3") ? List.of("-H", emptyBody) : List.<String>of(),
                List.of(request))
            .flatMap(List::stream)
            .toArray(String[]::new));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
