package dev.flinkpipelines.delta.internal.table.log;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import io.delta.kernel.utils.FileStatus;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;

/** Reads what past commits did, where a snapshot tells only what the table now is. */
public final class LogHistory {
  private static final ObjectMapper JSON = new ObjectMapper();

  private static final int REMEMBERED = 1000;

  /** Each of the flows that share a log asks about the commits of all the others. */
  private final SequencedMap<List<?>, Commit> read = new LinkedHashMap<>();

  LogHistory() {}

  /**
   * One commit.
   *
   * @param restoredVersion the version that a RESTORE names; empty if it names a time
   * @param epochs how many of our epochs it holds, if it holds any
   * @param transactions the versions that it records, by application
   */
  public record Commit(
      long version,
      String operation,
      OptionalLong restoredVersion,
      int epochs,
      Map<String, Long> transactions) {}

  /**
   * Returns the commits after a version, in order, without those that log cleanup has deleted.
   *
   * @param anew whether to read those too that were read before
   */
  public List<Commit> since(long version, Snapshot latest, TableStore store, boolean anew)
      throws IOException {
    Map<Long, FileStatus> recent = recentCommits(latest);
    Deque<Commit> commits = new ArrayDeque<>();
    for (long next = latest.getVersion(); next > version; next--) {
      List<?> key = List.of(KernelInternals.tableId(latest), next);
      Commit commit = anew ? null : read.get(key);
      if (commit == null) {
        FileStatus file = find(next, recent, latest, store).orElse(null);
        if (file == null) {
          break;
        }
        commit = read(next, file, store);
        read.put(key, commit);
        if (read.size() > REMEMBERED) {
          read.pollFirstEntry();
        }
      }
      commits.addFirst(commit);
    }
    return List.copyOf(commits);
  }

  /**
   * Returns the files of the commits since the last checkpoint. A catalog may hold some that are
   * unpublished.
   */
  public static Map<Long, FileStatus> recentCommits(Snapshot latest) {
    Map<Long, FileStatus> recent = new HashMap<>();
    for (FileStatus file : KernelInternals.recentCommits(latest)) {
      String name = file.getPath().substring(file.getPath().lastIndexOf('/') + 1);
      recent.put(Long.parseLong(name.substring(0, name.indexOf('.'))), file);
    }
    return recent;
  }

  /** Returns a commit's file, unless log cleanup has deleted it. */
  public static Optional<FileStatus> find(
      long version, Map<Long, FileStatus> recent, Snapshot latest, TableStore store)
      throws IOException {
    return recent.containsKey(version)
        ? Optional.of(recent.get(version))
        : store.find(commitPath(latest, version));
  }

  /** Returns whether a version's file is there, and does not begin as this sink's commits do. */
  static boolean isAnotherWriters(long version, Snapshot table, TableStore store)
      throws IOException {
    try (InputStream in = store.read(commitPath(table, version), 0).newStream()) {
      return !JSON.readTree(in)
          .at("/commitInfo/engineInfo")
          .asText()
          .endsWith(TableLocator.ENGINE_INFO);
    } catch (FileNotFoundException cleaned) {
      return false;
    }
  }

  static String commitPath(Snapshot table, long version) {
    return String.format(Locale.ROOT, "%s/_delta_log/%020d.json", table.getPath(), version);
  }

  private static Commit read(long version, FileStatus file, TableStore store) throws IOException {
    JsonNode info = JSON.missingNode();
    Map<String, Long> transactions = new HashMap<>();
    try (InputStream in = store.read(file.getPath(), file.getSize()).newStream();
        MappingIterator<JsonNode> actions = JSON.readerFor(JsonNode.class).readValues(in)) {
      while (actions.hasNextValue()) {
        JsonNode action = actions.nextValue();
        info = action.has("commitInfo") ? action.get("commitInfo") : info;
        if (action.hasNonNull("txn")) {
          transactions.put(action.at("/txn/appId").asText(), action.at("/txn/version").asLong());
        }
      }
    }
    long restored = info.at("/operationParameters/version").asLong(-1);
    return new Commit(
        version,
        info.path("operation").asText(),
        restored < 0 ? OptionalLong.empty() : OptionalLong.of(restored),
        info.at("/operationParameters/epochs").asInt(1),
        transactions);
  }
}
