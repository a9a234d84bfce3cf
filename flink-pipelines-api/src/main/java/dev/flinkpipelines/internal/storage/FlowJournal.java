package dev.flinkpipelines.internal.storage;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What must be known of a flow once its snapshots are gone: how far it got, and whether it ended.
 * Flink deletes a finished job's checkpoints, and keeps no state for a finished operator.
 */
public final class FlowJournal {
  /**
   * The checkpoint of rows that were restored, not read: they say nothing of this run's progress.
   */
  public static final long RESTORED = 0;

  private static final Pattern ENTRY =
      Pattern.compile(
          "(commit|end)_(" + RunId.FORM + ")_(\\d{1,9})_([0-9a-f]{1,32})_(\\d{1,18})_(\\d{1,18})");

  private final Folder folder;
  private final String recorder = UUID.randomUUID().toString().substring(0, 8);
  private @Nullable String ownEntry;
  private long ownRows;
  private long ownCheckpoint = RESTORED;

  /**
   * A flow's past.
   *
   * @param reached the newest checkpoint that is known to have completed
   * @param ended whether all the flow's input had ended by itself in that run
   */
  public record History(Position reached, int generation, boolean ended) {}

  /** For a commit, {@code count} is the recorder's rows; for an end, the number of subtasks. */
  private record Entry(
      String name, boolean end, Position position, int generation, String recorder, long count) {}

  FlowJournal(Folder folder) {
    this.folder = folder;
  }

  /** Adds to the rows that this instance has reported, replacing its earlier entry. */
  public void recordCommit(Position position, int generation, long rows) throws IOException {
    boolean firstOfRun = ownCheckpoint == RESTORED && position.checkpoint() != RESTORED;
    ownRows += rows;
    ownCheckpoint = Math.max(ownCheckpoint, position.checkpoint());
    String previous = ownEntry;
    ownEntry =
        name("commit", new Position(position.run(), ownCheckpoint), generation, recorder, ownRows);
    folder.mark(ownEntry);
    if (previous != null && !previous.equals(ownEntry)) {
      folder.delete(previous);
    }
    if (firstOfRun) {
      for (Entry entry : entries()) {
        if (entry.position().run().compareTo(position.run()) < 0) {
          folder.delete(entry.name());
        }
      }
    }
  }

  /** Notes that one subtask's input ended by itself and that a checkpoint covers all of it. */
  public void recordEnd(Position position, int generation, int subtask, int subtasks)
      throws IOException {
    folder.mark(name("end", position, generation, Integer.toHexString(subtask), subtasks));
  }

  public Optional<History> history() throws IOException {
    List<Entry> entries = entries();
    return entries.stream()
        .filter(entry -> entry.position().checkpoint() != RESTORED)
        .max(Comparator.comparing(Entry::position))
        .map(last ->
            new History(last.position(), last.generation(), ended(entries, last.position().run())));
  }

  /** Returns the rows reported as committed in a run. */
  public long rowsCommitted(RunId run) throws IOException {
    Map<String, Long> byRecorder = new HashMap<>();
    for (Entry entry : entries()) {
      if (!entry.end() && entry.position().run().equals(run)) {
        byRecorder.merge(entry.recorder(), entry.count(), Math::max);
      }
    }
    return byRecorder.values().stream().mapToLong(Long::longValue).sum();
  }

  private static boolean ended(List<Entry> entries, RunId run) {
    Map<Long, Set<String>> endedByParallelism = new HashMap<>();
    for (Entry entry : entries) {
      if (entry.end() && entry.position().run().equals(run)) {
        endedByParallelism
            .computeIfAbsent(entry.count(), _ -> new HashSet<>())
            .add(entry.recorder());
      }
    }
    return endedByParallelism.entrySet().stream()
        .anyMatch(group -> group.getValue().size() == group.getKey());
  }

  private List<Entry> entries() throws IOException {
    List<Entry> entries = new ArrayList<>();
    for (String name : folder.list()) {
      Matcher parts = folder.parse(name, ENTRY);
      var position = new Position(RunId.parse(parts.group(2)), Long.parseLong(parts.group(5)));
      entries.add(
          new Entry(
              name,
              parts.group(1).equals("end"),
              position,
              Integer.parseInt(parts.group(3)),
              parts.group(4),
              Long.parseLong(parts.group(6))));
    }
    return entries;
  }

  private static String name(
      String kind, Position position, int generation, String recorder, long count) {
    return kind
        + "_"
        + position.run()
        + "_"
        + generation
        + "_"
        + recorder
        + "_"
        + position.checkpoint()
        + "_"
        + count;
  }
}
