package dev.flinkpipelines.internal.resume;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.plan.Graph;
import dev.flinkpipelines.internal.plan.SourcePlan;
import dev.flinkpipelines.internal.plan.Uid;
import dev.flinkpipelines.internal.storage.FlowJournal;
import dev.flinkpipelines.internal.storage.PipelineStorage;
import dev.flinkpipelines.internal.storage.Position;
import dev.flinkpipelines.internal.storage.RunId;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The snapshot that a run starts from, if any, and what storage knows of each flow.
 *
 * @param reason why it starts there, in words for the log
 * @param recovery whether high availability restores a checkpoint that the client is not shown
 * @param snapshotRun the run that took the snapshot, if it was found in storage
 */
record StartingPoint(
    Optional<Snapshot> snapshot,
    Map<Scope, FlowJournal.History> histories,
    String reason,
    Recovery recovery,
    @Nullable RunId snapshotRun) {
  /** What Flink does by itself, whatever snapshot it is given. */
  enum Recovery {
    NONE,
    /** With high availability and no path, a failover looks the same as a start from nothing. */
    POSSIBLE,
    CERTAIN
  }

  StartingPoint(
      Optional<Snapshot> snapshot, Map<Scope, FlowJournal.History> histories, String reason) {
    this(snapshot, histories, reason, Recovery.NONE, null);
  }

  /** Takes the snapshot that was given to Flink, which always wins over storage. */
  static StartingPoint given(
      Optional<String> path, boolean highlyAvailable, Map<Scope, FlowJournal.History> histories) {
    if (path.isEmpty()) {
      return new StartingPoint(
          Optional.empty(),
          histories,
          "Flink was given no snapshot",
          highlyAvailable ? Recovery.POSSIBLE : Recovery.NONE,
          null);
    }
    try {
      Snapshot snapshot =
          Snapshot.read(path.get())
              .orElseThrow(() ->
                  new PipelineException(
                      "The metadata of the snapshot at " + path.get() + " is damaged."));
      return new StartingPoint(Optional.of(snapshot), histories, "it was given to Flink");
    } catch (IOException e) {
      if (highlyAvailable && e instanceof FileNotFoundException) {
        // Flink prefers its own last checkpoint, and fails on this path if it has none. The
        // Kubernetes operator's last-state upgrades rely on that, with a path that does not exist.
        return new StartingPoint(
            Optional.empty(),
            histories,
            "high availability holds its checkpoint",
            Recovery.CERTAIN,
            null);
      }
      throw new PipelineException(
          "Cannot read the snapshot at " + path.get() + ": " + e.getMessage(), e);
    }
  }

  /** Takes the newest snapshot in storage, unless the flows are known to have gone past it. */
  static StartingPoint newest(PipelineStorage storage, Map<Scope, FlowJournal.History> histories)
      throws IOException {
    Optional<Position> reached =
        histories.values().stream()
            .map(FlowJournal.History::reached)
            .max(Comparator.naturalOrder());
    List<String> damaged = new ArrayList<>();
    List<PipelineStorage.SnapshotLocation> locations = storage.snapshots();
    for (PipelineStorage.SnapshotLocation location : locations) {
      if (reached.isPresent() && location.position().compareTo(reached.get()) < 0) {
        break;
      } else if (location.isWritten() && !trailsStop(location, locations, reached)) {
        Optional<Snapshot> snapshot;
        try {
          snapshot = Snapshot.read(location.folder().toString());
        } catch (FileNotFoundException e) {
          // The JDK throws the same for a file that may not be read.
          if (location.isWritten()) {
            throw e;
          }
          return newest(storage, histories);
        }
        // Flink deletes a finished job's checkpoint only after it has reported the job finished.
        if (snapshot.isPresent()
            && snapshot
                .get()
                .hasNothingToResume(flow ->
                    histories.containsKey(flow)
                        && histories.get(flow).ended()
                        && histories.get(flow).reached().run().equals(location.position().run()))) {
          break;
        } else if (snapshot.isPresent()) {
          return new StartingPoint(
              snapshot,
              histories,
              "it is the newest in storage"
                  + (damaged.isEmpty()
                      ? ""
                      : ", apart from the half-written " + String.join(" and ", damaged)),
              Recovery.NONE,
              location.position().run());
        }
        damaged.add(location.folder().file(Snapshot.METADATA).toString());
      }
    }
    if (damaged.isEmpty()) {
      return new StartingPoint(
          Optional.empty(), histories, "storage holds no snapshot to go on from");
    }
    // The last commit of a flow that ended may be pending in the damaged snapshot.
    Map<Scope, FlowJournal.History> unproven = new HashMap<>();
    histories.forEach((flow, history) ->
        unproven.put(
            flow,
            new FlowJournal.History(
                history.reached(),
                history.generation(),
                history.ended()
                    && history.reached().run().compareTo(reached.orElseThrow().run()) < 0)));
    return new StartingPoint(
        Optional.empty(),
        unproven,
        String.join(" and ", damaged)
            + " is damaged, and storage holds no other snapshot to go on from");
  }

  /**
   * Flink may take one more checkpoint while the tasks of a stopping job finish. It holds nothing
   * new, and Flink deletes it just after it has reported the job finished.
   */
  private static boolean trailsStop(
      PipelineStorage.SnapshotLocation location,
      List<PipelineStorage.SnapshotLocation> locations,
      Optional<Position> reached)
      throws IOException {
    var before = new Position(location.position().run(), location.position().checkpoint() - 1);
    if (location.isStop()
        || reached.filter(position -> position.compareTo(before) > 0).isPresent()) {
      return false;
    }
    for (PipelineStorage.SnapshotLocation other : locations) {
      if (other.isStop() && other.position().equals(before)) {
        return other.isWritten();
      }
    }
    return false;
  }

  static Map<Scope, FlowJournal.History> histories(Graph graph, Optional<PipelineStorage> storage)
      throws IOException {
    Map<Scope, FlowJournal.History> histories = new HashMap<>();
    if (storage.isPresent()) {
      for (FlowDefinition<?> flow : graph.flows()) {
        storage
            .get()
            .journal(flow.id())
            .history()
            .ifPresent(history -> histories.put(flow.scope(), history));
      }
    }
    return histories;
  }

  /** Returns where the run starts, in words. */
  String place() {
    return snapshot
        .map(Snapshot::path)
        .orElse(isRecoveredByFlink() ? "Flink's last checkpoint" : "the beginning");
  }

  boolean isRecoveredByFlink() {
    return recovery == Recovery.CERTAIN;
  }

  /** Returns whether the job is sure to start without any state. */
  boolean isBeginning() {
    return snapshot.isEmpty() && recovery == Recovery.NONE;
  }

  /** Returns whether a run, or a later one, is known to have completed a checkpoint. */
  boolean follows(RunId run) {
    return Stream.concat(
            Stream.ofNullable(snapshotRun),
            histories.values().stream().map(history -> history.reached().run()))
        .anyMatch(reached -> reached.compareTo(run) >= 0);
  }

  /** Returns whether a scope's bounded sources were held at their ends, and so have a position. */
  boolean holdsPositions(Scope scope) {
    return snapshot.stream()
        .flatMap(found -> found.operators().stream())
        .anyMatch(operator ->
            operator.name().endsWith(SourcePlan.HELD)
                && operator.uid().map(Uid::scope).equals(Optional.of(scope)));
  }

  boolean holds(Scope scope) {
    return snapshot.filter(found -> found.holds(scope)).isPresent();
  }

  Optional<FlowJournal.History> history(Scope flow) {
    return Optional.ofNullable(histories.get(flow));
  }

  /** Returns the generation that a scope had reached, if it has run before. */
  Optional<Integer> generation(Scope scope) {
    return snapshot
        .flatMap(found -> found.generation(scope))
        .or(() -> history(scope).map(FlowJournal.History::generation));
  }
}
