package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.stream.Stream;

/** A real PostgreSQL server with the user {@code test}, who needs no password. */
final class Postgres implements AutoCloseable {
  final int port = Broker.port();
  final String url = "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=test";
  private final String data;

  Postgres(Rig rig) throws Exception {
    data = rig.path("postgres");
    assertThat(
            rig.folder.toFile().setExecutable(true, false)
                && rig.folder.toFile().setWritable(true, false))
        .isTrue();
    run("initdb", "-D", data, "-U", "test", "-A", "trust", "--no-sync");
    run(
        "pg_ctl",
        "-D",
        data,
        "-l",
        data + "/log",
        "-o",
        "-h 127.0.0.1 -k '' -c wal_level=logical -p " + port,
        "-w",
        "start");
  }

  /** Its programs refuse to be root. */
  private static void run(String... command) throws IOException, InterruptedException {
    Programs.run(
        Stream.concat(
                System.getProperty("user.name").equals("root")
                    ? Stream.of("runuser", "-u", "postgres", "--")
                    : Stream.empty(),
                Stream.of(command))
            .toArray(String[]::new));
  }

  @Override
  public void close() throws IOException {
    try {
      run("pg_ctl", "-D", data, "-m", "immediate", "stop");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
