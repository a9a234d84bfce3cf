package dev.flinkpipelines.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.failure.PipelineException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.Path;

/**
 * A pipeline's storage. Clients only read it and jobs write it, because high availability runs
 * {@code main()} again without using its result, and a detached client never sees the job end.
 */
public final class PipelineStorage implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int VERSION = 1;
  private static final Pattern LAYOUT = Pattern.compile("v(\\d{1,9})");
  private static final Pattern RUN = Pattern.compile(RunId.FORM);
  private static final Pattern CHECKPOINT = Pattern.compile("chk-(\\d{1,18})");
  private static final Pattern STOP = Pattern.compile("(\\d{1,18})_.+");
  private static final Pattern REFRESH = Pattern.compile("(\\d{1,9})_(.+)");

  private final Folder root;
  private final Folder current;
  private final String pipeline;

  /** A place where a checkpoint or stop savepoint was begun. It may be incomplete or gone. */
  public record SnapshotLocation(Position position, Folder folder, boolean isStop) {
    public static final String METADATA = "_metadata";

    public boolean isWritten() throws IOException {
      return folder.contains(METADATA);
    }
  }

  public PipelineStorage(Path root, String pipeline) {
    this.pipeline = pipeline;
    this.root = new Folder(root);
    this.current = this.root.resolve("v" + VERSION);
  }

  /** Returns the id for a run that follows all that are in storage. */
  public RunId nextRun() throws IOException {
    for (String name : root.list()) {
      Matcher layout = LAYOUT.matcher(name);
      if (layout.matches() && Integer.parseInt(layout.group(1)) > VERSION) {
        throw new PipelineException(
            "The storage at " + root + " was written by a newer release (layout " + name + ").");
      }
    }
    requireOwnership();
    return RunId.after(runs().stream().max(Comparator.naturalOrder()));
  }

  /** Two pipelines on one storage would take each other's progress for their own. */
  private void requireOwnership() throws IOException {
    Folder owners = current.resolve("pipeline");
    for (String owner : owners.list()) {
      if (!owner.equals(pipeline)) {
        throw new PipelineException(
            "The storage at %s belongs to pipeline '%s'. Give '%s' storage of its own or, if it is that pipeline under a new name, delete the empty file %s."
                .formatted(root, owner, pipeline, owners.file(owner)));
      }
    }
  }

  List<RunId> runs() throws IOException {
    Folder runs = current.resolve("runs");
    return runs.list().stream().map(name -> RunId.parse(runs.parse(name, RUN).group())).toList();
  }

  public Folder checkpoints(RunId run) {
    return folder(run).resolve("checkpoints");
  }

  public Folder savepoints(RunId run) {
    return folder(run).resolve("savepoints");
  }

  /** Returns the flows that have left anything in storage. */
  public List<String> flows() throws IOException {
    return current.resolve("flows").list();
  }

  public void deleteFlow(String flow) throws IOException {
    current.resolve("flows").delete(flow);
  }

  public FlowJournal journal(String flow) {
    return new FlowJournal(flowFolder(flow).resolve("journal"));
  }

  /** Returns the folder that a flow's sink may use as it likes. */
  public Folder sinkFolder(String flow) {
    return flowFolder(flow).resolve("sink");
  }

  /** Notes whether all sources of a flow claim to have an end. */
  public void recordBounded(String flow, boolean isBounded) throws IOException {
    if (isBounded) {
      flowFolder(flow).mark("bounded");
    } else {
      flowFolder(flow).delete("bounded");
    }
  }

  public boolean wasBounded(String flow) throws IOException {
    return flowFolder(flow).contains("bounded");
  }

  public void recordTable(String flow, String table) throws IOException {
    flowFolder(flow).resolve("tables").mark(table);
  }

  /** Returns those of the pipeline's tables that a flow has had as its target. */
  public List<String> tablesWrittenBy(String flow) throws IOException {
    return flowFolder(flow).resolve("tables").list();
  }

  /** Returns the folder of the event log. */
  public Folder events() {
    return current.resolve("events");
  }

  public TableHistory table(String name) {
    return new TableHistory(current.resolve("tables").resolve(name));
  }

  CatchUp catchUp(RunId run) {
    return new CatchUp(folder(run).resolve("catch-up"));
  }

  /** Returns the newest run, if it is of a job with this id and has not been stopped. */
  public Optional<RunId> openRunOf(String jobId) throws IOException {
    Optional<RunId> newest = runs().stream().max(Comparator.naturalOrder());
    for (SnapshotLocation location : snapshots()) {
      if (location.isStop()
          && newest.equals(Optional.of(location.position().run()))
          && location.isWritten()) {
        return Optional.empty();
      }
    }
    return newest.isPresent() && checkpoints(newest.get()).contains(jobId)
        ? newest
        : Optional.empty();
  }

  void recordStart(RunId run) throws IOException {
    requireOwnership();
    current.resolve("pipeline").mark(pipeline);
    folder(run).mark("started");
  }

  /** Notes where a stop savepoint goes, since whoever stops the job chooses the place. */
  public void recordStop(Position position, String recorder, Path savepoint) throws IOException {
    byte[] content = (savepoint + "\n").getBytes(UTF_8);
    folder(position.run())
        .resolve("stops")
        .write(position.checkpoint() + "_" + recorder, content, content.length);
  }

  /** Returns all snapshot locations, newest first. */
  public List<SnapshotLocation> snapshots() throws IOException {
    NavigableMap<Position, SnapshotLocation> found = new TreeMap<>();
    for (RunId run : runs()) {
      for (String job : checkpoints(run).list()) {
        // Whether Flink adds a folder for the job is a setting.
        Folder parent =
            CHECKPOINT.matcher(job).matches() ? checkpoints(run) : checkpoints(run).resolve(job);
        for (String name : parent.list()) {
          Matcher checkpoint = CHECKPOINT.matcher(name);
          if (checkpoint.matches()) {
            var position = new Position(run, Long.parseLong(checkpoint.group(1)));
            found.put(position, new SnapshotLocation(position, parent.resolve(name), false));
          }
        }
      }
      Folder stops = folder(run).resolve("stops");
      for (String name : stops.list()) {
        var position = new Position(run, Long.parseLong(stops.parse(name, STOP).group(1)));
        if (!found.containsKey(position)) {
          try (InputStream in = stops.open(name)) {
            String line = new String(in.readAllBytes(), UTF_8);
            // The note is written before the savepoint is acknowledged: if torn, the stop failed.
            if (line.length() > 1 && line.endsWith("\n")) {
              found.put(
                  position,
                  new SnapshotLocation(position, new Folder(new Path(line.strip())), true));
            }
          }
        }
      }
    }
    return List.copyOf(found.descendingMap().values());
  }

  /** Returns the position of the newest snapshot that has metadata, or one before all others. */
  public Position newestSnapshot() throws IOException {
    for (SnapshotLocation location : snapshots()) {
      if (location.isWritten()) {
        return location.position();
      }
    }
    return Position.NONE;
  }

  /** Deletes earlier runs. Call it only once the given run has a checkpoint of its own. */
  public void pruneBefore(RunId run) throws IOException {
    for (RunId old : runs()) {
      if (old.compareTo(run) < 0) {
        current.resolve("runs").delete(old.toString());
      }
    }
  }

  public void recordRefresh(String requestId, String flow, int generation) throws IOException {
    refresh(requestId).mark(generation + "_" + flow);
  }

  /** Returns the generation to which a refresh request moved each flow. */
  public Map<String, Integer> refreshedBy(String requestId) throws IOException {
    Map<String, Integer> generations = new HashMap<>();
    for (String name : refresh(requestId).list()) {
      Matcher entry = refresh(requestId).parse(name, REFRESH);
      generations.merge(entry.group(2), Integer.parseInt(entry.group(1)), Math::max);
    }
    return generations;
  }

  private Folder flowFolder(String flow) {
    return current.resolve("flows").resolve(flow);
  }

  private Folder refresh(String requestId) {
    return current
        .resolve("refreshes")
        .resolve(UUID.nameUUIDFromBytes(requestId.getBytes(UTF_8)).toString());
  }

  private Folder folder(RunId run) {
    return current.resolve("runs").resolve(run.toString());
  }

  @Override
  public String toString() {
    return root.toString();
  }
}
