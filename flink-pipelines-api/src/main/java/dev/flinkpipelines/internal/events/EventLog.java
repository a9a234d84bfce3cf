package dev.flinkpipelines.internal.events;

import static java.util.stream.Collectors.groupingBy;

import dev.flinkpipelines.RunSummary;
import dev.flinkpipelines.internal.storage.Folder;
import dev.flinkpipelines.internal.storage.PipelineStorage;
import dev.flinkpipelines.internal.storage.RunId;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The event log in a pipeline's storage. It holds totals and not each checkpoint, so a long run
 * does not grow it.
 *
 * <pre>
 * RUN/start.json, RUN/end.json                  written by the JobManager
 * RUN/counts/FLOW/COUNTER_CHECKPOINT.json       written by a subtask, in place of its last
 * </pre>
 */
public record EventLog(Folder folder) implements Serializable {
  private static final int KEPT_RUNS = 100;
  private static final String START = "start.json";
  private static final String END = "end.json";

  public static EventLog of(PipelineStorage storage) {
    return new EventLog(storage.events());
  }

  /** A job that high availability or a rescaling starts again has not ended after all. */
  void begin(RunStart start) throws IOException {
    write(folder.resolve(start.run()), START, start.toNote());
    folder.resolve(start.run()).delete(END);
  }

  void end(String run, RunEnd end) throws IOException {
    write(folder.resolve(run), END, end.toNote());
  }

  /** Deletes the oldest runs. */
  void prune() throws IOException {
    for (String old : folder.list().reversed().stream().skip(KEPT_RUNS).toList()) {
      folder.delete(old);
    }
  }

  /** Writes a counter's totals, and deletes those that it wrote before. */
  void replace(@Nullable Counts earlier, Counts counts) throws IOException {
    Folder counters = counters(counts.run(), counts.flow());
    write(counters, counts.fileName(), counts.toNote());
    if (earlier != null) {
      counters.delete(earlier.fileName());
    }
  }

  /**
   * Writes totals from a snapshot, unless there are later ones, and deletes what crashes have left
   * behind.
   */
  void restore(Counts counts) throws IOException {
    if (!hasBegun(counts.run())) {
      return;
    }
    Folder counters = counters(counts.run(), counts.flow());
    List<String> names =
        counters.list().stream().filter(name -> name.startsWith(counts.counter())).toList();
    Counts newest =
        newest(counters, names)
            .filter(found -> found.checkpoint() >= counts.checkpoint())
            .orElse(null);
    if (newest == null) {
      replace(null, counts);
    }
    for (String name : names) {
      if (name.compareTo(Objects.requireNonNullElse(newest, counts).fileName()) < 0) {
        counters.delete(name);
      }
    }
  }

  public boolean hasBegun(String run) throws IOException {
    return folder.resolve(run).contains(START);
  }

  public Optional<RunStart> start(String run) throws IOException {
    return read(folder.resolve(run), START).map(RunStart::of);
  }

  public Optional<RunEnd> end(String run) throws IOException {
    return read(folder.resolve(run), END).map(RunEnd::of);
  }

  /** Returns the runs, oldest first. */
  public List<RunStart> starts() throws IOException {
    List<RunStart> starts = new ArrayList<>();
    for (String run : folder.list()) {
      start(run).ifPresent(starts::add);
    }
    // A run that never got as far as its first task leaves its number to the next.
    starts.sort(
        Comparator.comparingLong((RunStart start) -> RunId.parse(start.run()).number())
            .thenComparing(RunStart::at));
    return starts;
  }

  public RunSummary summary(RunStart start) throws IOException {
    Optional<RunEnd> end = end(start.run());
    Map<String, Map<String, Long>> totals = new HashMap<>();
    for (RunStart.Flow flow : start.flows()) {
      totals.put(flow.name(), totals(counters(start.run(), flow.name())));
    }
    return start.summary(totals, end);
  }

  private static Map<String, Long> totals(Folder counters) throws IOException {
    Map<String, Long> totals = new HashMap<>();
    Map<String, List<String>> byCounter =
        counters.list().stream().collect(groupingBy(name -> name.replaceFirst("_.*", "")));
    for (List<String> names : byCounter.values()) {
      Optional<Counts> counts = newest(counters, names);
      if (counts.isEmpty() && !counters.contains(names.getFirst())) {
        // Its subtask has written the next since the listing.
        return totals(counters);
      }
      counts.ifPresent(
          found -> found.totals().forEach((name, total) -> totals.merge(name, total, Long::sum)));
    }
    return totals;
  }

  private static Optional<Counts> newest(Folder counters, List<String> names) throws IOException {
    for (String name : names.reversed()) {
      Optional<Note> note = read(counters, name);
      if (note.isPresent()) {
        return note.map(Counts::of);
      }
    }
    return Optional.empty();
  }

  private Folder counters(String run, String flow) {
    return folder.resolve(run).resolve("counts").resolve(flow);
  }

  private static void write(Folder folder, String name, Note note) throws IOException {
    byte[] bytes = note.encode();
    folder.write(name, bytes, bytes.length);
  }

  private static Optional<Note> read(Folder folder, String name) throws IOException {
    try (InputStream in = folder.open(name)) {
      return Note.decode(in.readAllBytes());
    } catch (FileNotFoundException _) {
      return Optional.empty();
    }
  }
}
