package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.examples.flights.FlightsExample;
import dev.flinkpipelines.testing.local.ChildJvm;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ExampleITCase {
  private static final String FLIGHT =
      "{\"date\":\"2001-01-01T00:47:00\",\"delay\":66,\"distance\":1750,\"origin\":\"DTW\",\"destination\":\"LAS\"}";

  @TempDir Path folder;

  private String run(String... more) throws Exception {
    var out = new ByteArrayOutputStream();
    FlightsExample.run(
        Stream.concat(
                Stream.of("--input", folder + "/input", "--output", folder + "/output"),
                Stream.of(more))
            .toArray(String[]::new),
        new PrintStream(out, true, UTF_8));
    return out.toString(UTF_8);
  }

  private void input(String name, String content) throws IOException {
    Files.writeString(Files.createDirectories(folder.resolve("input")).resolve(name), content);
  }

  @Test
  void aSecondRunTakesNewFilesAndAFullRefreshRebuildsTheTables() throws Exception {
    input("clean.jsonl", FLIGHT + "\n");
    input(
        "untidy.jsonl",
        "\uFEFF\r\n"
            + FLIGHT
                .replace("2001-01-01T00:47:00", "2001/2/1 0:47")
                .replace("delay\":66", "Delay\":\" 5\"")
            + "\r\n\r\n");
    assertThat(run())
        .contains("bronze: 2 rows", "month=2001-02", "{origin=DTW, delay=35}", "late: 1 flights");
    input("next.jsonl", FLIGHT);
    assertThat(run()).contains("silver: 3 rows", "{origin=DTW, delay=45}", "late: 2 flights");
    assertThat(run("--full-refresh")).contains("bronze: 3 rows", "late: 4 flights");
  }

  /** Runs the example as its script does, and returns what it has printed to either stream. */
  private String runToStatus(int status) throws Exception {
    Path printed = folder.resolve("printed");
    Path module = Rig.PROJECT.resolve("examples/target");
    Process example =
        new ProcessBuilder(
                ChildJvm.java(),
                Programs.FLINK_OPTIONS,
                "-cp",
                module.resolve("classes")
                    + File.pathSeparator
                    + Files.readString(module.resolve("classpath")),
                FlightsExample.class.getName(),
                "--input",
                folder + "/input",
                "--output",
                folder + "/output")
            .redirectErrorStream(true)
            .redirectOutput(printed.toFile())
            .start();
    try {
      assertThat(example.waitFor()).as(Files.readString(printed)).isEqualTo(status);
      return Files.readString(printed);
    } finally {
      example.destroyForcibly();
    }
  }

  @Test
  void theProgramPrintsNoWarningAndEndsAlsoWhenItFails() throws Exception {
    input("flights.jsonl", FLIGHT);
    assertThat(runToStatus(0)).contains("late: 1 flights").doesNotContain("WARN", "SLF4J", "\tat ");

    Files.writeString(folder.resolve("output/bronze/_delta_log/00000000000000000001.json"), "{");
    assertThat(runToStatus(1)).contains("Error: ").doesNotContain("\tat ");
  }

  @Test
  void aLineThatCannotBeParsedIsAnErrorThatSaysWhere() throws Exception {
    input("flights.jsonl", FLIGHT + "\n\n" + FLIGHT.replace("66", "6.5"));
    assertRefused(this::run)
        .hasMessageEndingWith("flights.jsonl, line 3: 'delay' is \"6.5\", not a whole number.");
  }

  @Test
  @Tag("interop")
  void deltaRsReadsTheExamplesFlights() throws Exception {
    Path flights = Rig.shared(Rig.FLIGHTS);
    FlightsExample.run(
        new String[] {"--input", flights.toString(), "--output", folder + "/out"},
        new PrintStream(OutputStream.nullOutputStream(), false, UTF_8));
    assertThat(
            Programs.python(
                """
                import sys, json, deltalake
                given = [json.loads(line) for line in open(sys.argv[1])]
                stored = deltalake.DeltaTable(sys.argv[2]).to_pyarrow_table().to_pylist()
                assert sorted((f["date"], f["date"][:7], f["delay"], f["distance"], f["origin"], f["destination"]) for f in given) == \\
                       sorted((f["date"].isoformat(), f["month"], f["delay"], f["distance"], f["origin"], f["destination"]) for f in stored)
                print(len(stored))
                """,
                flights.toString(),
                folder + "/out/bronze"))
        .isEqualTo("20000\n");
  }
}
