package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Every sink at once, on a real cluster, under seeded faults. {@code -Dfaults=N} and {@code
 * -Dseed=S} make a longer run; {@code docs/guarantees.md} has the commands.
 */
@Tag("interop")
class FaultsITCase {
  private static final int FAULTS = Integer.getInteger("faults", Nemesis.Fault.values().length);
  private static final long SEED = Long.getLong("seed", 1);

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  @ParameterizedTest(name = "with ZooKeeper: {0}")
  @ValueSource(booleans = {true, false})
  @Timeout(value = 2, unit = TimeUnit.HOURS)
  void noRowIsLostOrWronglyRepeated(boolean highlyAvailable) throws Exception {
    try (var world = new FaultWorld(folder, highlyAvailable, FaultWorld.ALL_FLOWS)) {
      var nemesis = new Nemesis(world, 2 * SEED + (highlyAvailable ? 0 : 1));
      world.recover("(?!)");
      nemesis.inject(Nemesis.Fault.KILL_JOBMANAGER, "path-committed");
      for (int fault = 0; fault < FAULTS / 2; fault++) {
        nemesis.injectNext();
        if (fault == FAULTS / 4 && !nemesis.injected.containsKey(Nemesis.Fault.REFRESH)) {
          nemesis.inject(Nemesis.Fault.REFRESH, "");
        }
      }
      assertThat(FaultChecker.finishAndCheck(world)).isEmpty();
      System.out.println(
          "Survived " + nemesis.injected + ", " + nemesis.aimed + " of them aimed at a step");
    }
  }

  @Test
  @Tag("long")
  void theCheckerReportsASinkThatDoesNotDeduplicate() throws Exception {
    try (var world = new FaultWorld(folder, false, "path,custom", "--broken")) {
      world.recover("(?!)");
      new Nemesis(world, SEED).inject(Nemesis.Fault.LOST_REPLY, "custom-committed");
      assertThat(FaultChecker.finishAndCheck(world))
          .singleElement()
          .asString()
          .startsWith("custom repeats");
    }
  }

  @Test
  @EnabledIfSystemProperty(named = "soak", matches = "\\d+")
  @Timeout(value = 1, unit = TimeUnit.DAYS)
  void aLongRunWithoutFaultsStaysFlat() throws Exception {
    // The aggregate and the history are left out, since their own state grows.
    try (var world =
        new FaultWorld(folder, false, FaultWorld.ALL_FLOWS.replaceAll(",(changes|history)", ""))) {
      world.recover("(?!)");
      String job = world.job;
      List<Map<String, Long>> samples = new ArrayList<>();
      for (int minute = 1; minute <= Integer.getInteger("soak"); minute++) {
        List<Long> commitMillis = new ArrayList<>();
        for (Instant end = Instant.now().plusSeconds(60); Instant.now().isBefore(end); ) {
          world.recover("(?!)");
          commitMillis.add(lastCommitMillis(world));
        }
        samples.add(
            sample(world, commitMillis.stream().sorted().toList().get(commitMillis.size() / 2)));
        System.out.println("Minute " + minute + ": " + samples.get(minute - 1));
      }
      assertThat(world.cluster.get("/jobs/" + job + "/exceptions").at("/exceptionHistory/entries"))
          .isEmpty();
      // Commit time is only printed: it depends on the machine.
      for (String measure : List.of("heap KB", "threads", "open files", "state bytes")) {
        long early =
            samples.subList(0, samples.size() / 4 + 1).stream()
                .mapToLong(sample -> sample.get(measure))
                .max()
                .orElseThrow();
        assertThat(
                samples.subList(samples.size() * 3 / 4, samples.size()).stream()
                    .mapToLong(sample -> sample.get(measure))
                    .min()
                    .orElseThrow())
            .as(measure)
            .isLessThan(early * 5 / 4);
      }
      assertThat(FaultChecker.finishAndCheck(world)).isEmpty();
    }
  }

  private static Map<String, Long> sample(FaultWorld world, long commitMillis) throws Exception {
    Process worker = world.cluster.taskManagers.get(0);
    String histogram = FlinkCluster.jcmd(worker, "GC.class_histogram");
    return new TreeMap<>(
        Map.of(
            "heap KB",
            Long.parseLong(histogram.strip().replaceFirst("(?s).*\\s", "")) / 1024,
            "threads",
            (long) new File("/proc/" + worker.pid() + "/task").list().length,
            "open files",
            (long) new File("/proc/" + worker.pid() + "/fd").list().length,
            "state bytes",
            world
                .cluster
                .get("/jobs/" + world.job + "/checkpoints")
                .at("/latest/completed/state_size")
                .asLong(),
            "commit ms",
            commitMillis));
  }

  private static long lastCommitMillis(FaultWorld world) throws Exception {
    for (JsonNode vertex : world.cluster.get("/jobs/" + world.job).get("vertices")) {
      if (vertex.get("name").asText().equals("path to path (commit)")) {
        return world
            .cluster
            .get(
                "/jobs/"
                    + world.job
                    + "/vertices/"
                    + vertex.get("id").asText()
                    + "/metrics?get=0.path_to_path_(commit).lastCommitMillis")
            .at("/0/value")
            .asLong();
      }
    }
    throw new AssertionError("The job has no commit operator of that name");
  }
}
