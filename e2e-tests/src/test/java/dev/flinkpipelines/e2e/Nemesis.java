package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.util.function.RunnableWithException;

/** Injects one seeded fault after another, and waits for the job to recover from each. */
final class Nemesis {
  private static final String NEVER = "(?!)";

  /** Of two copies the older must stop, and the newer may find that it started too early. */
  private static final String TWO_COPIES = "copy of the pipeline|FileNotFoundException";

  enum Fault {
    KILL_TASKMANAGER,
    KILL_JOBMANAGER,
    KILL_BROKER,
    KILL_CATALOG,
    FREEZE_TASKMANAGER,
    IO_ERROR,
    LOST_REPLY,
    FULL_DISK,
    FAILED_CHECKPOINT,
    SAVEPOINT,
    STOP_AND_RESCALE,
    CANCEL_AND_RESUME,
    SECOND_COPY,
    OTHER_WRITER,
    REFRESH,
    TRIGGERED_RUN
  }

  /** How often each fault was injected. */
  final Map<Fault, Integer> injected = new EnumMap<>(Fault.class);

  int aimed;

  private final FaultWorld world;
  private final FlinkCluster cluster;
  private final Random random;
  private final Deque<Fault> deck = new ArrayDeque<>();

  Nemesis(FaultWorld world, long seed) {
    this.world = world;
    this.cluster = world.cluster;
    this.random = new Random(seed);
    // An even and an odd seed begin with half of the kinds each, so two short runs meet them all.
    Fault[] kinds = Fault.values();
    deal(IntStream.range(0, kinds.length).filter(i -> (i + seed) % 2 == 0).mapToObj(i -> kinds[i]));
  }

  private void deal(Stream<Fault> faults) {
    List<Fault> cards = new ArrayList<>(faults.toList());
    Collections.shuffle(cards, random);
    deck.addAll(cards);
  }

  void injectNext() throws Exception {
    if (deck.isEmpty()) {
      // The quick faults come more often.
      deal(
          Stream.concat(
              Stream.of(Fault.values()),
              Stream.of(
                  Fault.IO_ERROR,
                  Fault.IO_ERROR,
                  Fault.LOST_REPLY,
                  Fault.LOST_REPLY,
                  Fault.FAILED_CHECKPOINT,
                  Fault.OTHER_WRITER)));
    }
    Fault fault = deck.remove();
    List<String> steps =
        Stream.of("path", "catalog", "custom", "batch", "upsert", "latest", "shards", "current")
            .flatMap(
                sink -> Stream.of("flushed", "checked", "committed").map(step -> sink + "-" + step))
            .filter(step -> !step.matches("(batch|shards)-flushed"))
            .toList();
    List<String> fitting =
        switch (fault) {
          case FAILED_CHECKPOINT -> List.of("checkpoint");
          case LOST_REPLY -> steps.stream().filter(step -> step.endsWith("committed")).toList();
          case IO_ERROR -> steps;
          case OTHER_WRITER -> List.of("path-checked");
          case SAVEPOINT, STOP_AND_RESCALE, SECOND_COPY, REFRESH, TRIGGERED_RUN -> List.of("");
          default -> random.nextBoolean() ? steps : List.of("");
        };
    inject(fault, fitting.get(random.nextInt(fitting.size())));
  }

  /** Injects a fault while the job is held at a step, or at any moment if the step is empty. */
  void inject(Fault fault, String step) throws Exception {
    System.out.println(
        LocalTime.now(ZoneOffset.UTC).truncatedTo(ChronoUnit.SECONDS) + " " + fault + " " + step);
    boolean unaligned = random.nextBoolean();
    world.flinkOptions =
        List.of(
            "-p",
            "" + random.nextInt(1, 4),
            "-Dexecution.checkpointing.unaligned.enabled=" + unaligned,
            "-Dexecution.checkpointing.max-concurrent-checkpoints="
                + (unaligned ? 1 : random.nextInt(1, 4)));
    world.shards = random.nextInt(1, 5);
    Path held = step.isEmpty() ? null : hold(step);
    if (held == null) {
      java.util.concurrent.locks.LockSupport.parkNanos(random.nextInt(500) * 1_000_000L);
    }
    Process worker =
        cluster.taskManagers.stream()
            .filter(process -> held != null && held.toString().endsWith("." + process.pid()))
            .findAny()
            .orElse(cluster.taskManagers.get(0));
    RunnableWithException release =
        () -> {
          if (held != null) {
            Files.deleteIfExists(held);
          }
        };
    strike(fault, worker, held, release);
    release.run();
    world.recover(fault == Fault.SECOND_COPY ? TWO_COPIES : NEVER);
    injected.merge(fault, 1, Integer::sum);
    aimed += held == null ? 0 : 1;
  }

  private void strike(Fault fault, Process worker, Path held, RunnableWithException release)
      throws Exception {
    switch (fault) {
      case KILL_TASKMANAGER -> worker.destroyForcibly().waitFor();
      case KILL_JOBMANAGER -> cluster.jobManager.destroyForcibly().waitFor();
      case KILL_BROKER -> {
        world.broker.close();
        release.run();
        world.broker.start();
      }
      case KILL_CATALOG -> {
        world.catalog.close();
        release.run();
        world.catalog.start();
      }
      case FREEZE_TASKMANAGER -> freeze(worker, release);
      case IO_ERROR, LOST_REPLY, FAILED_CHECKPOINT ->
          Files.move(
              held,
              held.resolveSibling(held.getFileName().toString().replaceFirst("\\d+$", "fail")));
      case FULL_DISK -> fillDisk(random.nextInt(3) == 0 ? cluster.jobManager : worker, release);
      case SAVEPOINT -> cluster.savepoint(world.job, "savepoints");
      case STOP_AND_RESCALE -> cluster.savepoint(world.job, "stop");
      case CANCEL_AND_RESUME -> cancel();
      case REFRESH -> refresh(worker);
      case TRIGGERED_RUN -> {
        cancel();
        world.runAvailable();
      }
      case SECOND_COPY -> {
        String older = world.job;
        assertThat(catchThrowable(world::submit))
            .satisfiesAnyOf(
                none -> assertThat(none).isNull(),
                failure -> assertThat(failure).hasMessageContaining("FileNotFoundException"));
        world.recover(TWO_COPIES);
        // The older copy lives on only if its checkpoint was gone before the newer could start.
        Rig.eventually(() ->
            assertThat(world.job.equals(older) || world.state(older).equals("FAILED")).isTrue());
      }
      case OTHER_WRITER ->
          new Table(world.folder + "/path").commit("{\"commitInfo\":{\"operation\":\"OPTIMIZE\"}}");
    }
  }

  private void cancel() throws Exception {
    cluster.call("PATCH", "/jobs/" + world.job, "");
    Rig.eventually(() -> assertThat(world.state(world.job)).isEqualTo("CANCELED"));
  }

  /** Refreshes a table of the medallion, and kills a process as soon as that has been emptied. */
  private void refresh(Process worker) throws Exception {
    String name = List.of("bronze", "silver", "gold", "history").get(random.nextInt(4));
    var table = new Table(world.folder + "/tables/" + name);
    long resets = table.resets();
    cancel();
    world.refreshOptions =
        List.of(
            "-Dflink-pipelines.full-refresh.names=" + name,
            "-Dflink-pipelines.full-refresh.id=" + random.nextLong());
    world.submit();
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(20))
        .until(() -> table.resets() > resets);
    (random.nextBoolean() ? worker : cluster.jobManager).destroyForcibly().waitFor();
  }

  /**
   * The frozen one wakes only after its replacement has made progress, and goes on where it was.
   */
  private void freeze(Process worker, RunnableWithException release) throws Exception {
    cluster.signal("STOP", worker);
    release.run();
    cluster.taskManagers.remove(worker);
    world.recover(NEVER);
    cluster.signal("CONT", worker);
    world.recover(NEVER);
    world.recover(NEVER);
    worker.destroyForcibly().waitFor();
  }

  /** The kernel cuts each of the process's files short, as a disk does when it fills. */
  private void fillDisk(Process process, RunnableWithException release) throws Exception {
    Programs.run("prlimit", "--pid", "" + process.pid(), "--fsize=" + random.nextInt(400) + ":");
    release.run();
    if (!process.waitFor(1500, TimeUnit.MILLISECONDS)) {
      assertThat(
              catchThrowable(() ->
                  Programs.run("prlimit", "--pid", "" + process.pid(), "--fsize=unlimited:"))
                      == null
                  || !process.isAlive())
          .isTrue();
    }
  }

  private Path hold(String step) throws IOException {
    Path traps = world.folder.resolve("traps");
    Files.deleteIfExists(traps.resolve(step + ".fail"));
    Files.createFile(traps.resolve(step));
    return await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(10))
        .until(
            () ->
                Arrays.stream(traps.toFile().list())
                    .filter(name -> name.matches(step + "\\.\\d+"))
                    .findAny(),
            Optional::isPresent)
        .map(traps::resolve)
        .orElseThrow();
  }
}
