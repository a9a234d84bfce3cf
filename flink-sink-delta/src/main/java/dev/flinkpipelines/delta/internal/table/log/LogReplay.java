package dev.flinkpipelines.delta.internal.table.log;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.checkpoint.Actions;
import dev.flinkpipelines.delta.internal.table.checkpoint.CheckpointWriter;
import dev.flinkpipelines.delta.internal.table.checkpoint.LogFiles;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.util.function.ThrowingConsumer;

/** Works out a table's state from its log, with every field of every action. */
final class LogReplay {
  private static final long LARGE_COMMIT_BYTES = 4 << 20;

  private LogReplay() {}

  /** Hands over the {@code add} of each file in a version. */
  static void files(
      Snapshot table, TableStore store, ThrowingConsumer<ObjectNode, IOException> files)
      throws IOException {
    replay(table, store, Set.of("add"), (_, add) -> files.accept(add));
  }

  /** Hands over what a version's checkpoint must hold. */
  static void state(Snapshot table, TableStore store, Actions actions) throws IOException {
    long now = System.currentTimeMillis();
    long oldestTombstone = now - KernelInternals.tombstoneRetentionMillis(table);
    Optional<Long> oldestTransaction =
        KernelInternals.transactionRetentionMillis(table).map(retention -> now - retention);
    replay(
        table,
        store,
        CheckpointWriter.KINDS,
        (kind, action) -> {
          boolean isInForce =
              switch (kind) {
                case "remove" -> action.path("deletionTimestamp").asLong() > oldestTombstone;
                case "txn" ->
                    oldestTransaction
                        .map(oldest -> action.path("lastUpdated").asLong() > oldest)
                        .orElse(true);
                case "domainMetadata" -> !action.path("removed").asBoolean();
                default -> true;
              };
          if (isInForce) {
            actions.accept(kind, action);
          }
        });
  }

  /** Goes from the newest action to the oldest, so only those since the checkpoint are held. */
  private static void replay(Snapshot table, TableStore store, Set<String> kinds, Actions newest)
      throws IOException {
    Set<Object> seen = new HashSet<>();
    for (FileStatus commit : KernelInternals.recentCommits(table).reversed()) {
      // Within a commit, too, the last action on a subject holds. A large commit is read twice, so
      // that its actions need not be held.
      Map<Object, Integer> left = new HashMap<>();
      List<Map.Entry<String, ObjectNode>> kept = new ArrayList<>();
      boolean isLarge = commit.getSize() > LARGE_COMMIT_BYTES;
      LogFiles.read(
          store,
          commit,
          CheckpointWriter.KINDS,
          (kind, action) -> {
            left.merge(subject(kind, action), 1, Integer::sum);
            if (!isLarge) {
              kept.add(Map.entry(kind, action));
            }
          });
      Actions inForce =
          (kind, action) -> {
            Object subject = subject(kind, action);
            if (left.compute(subject, (_, count) -> count == null || count == 1 ? null : count - 1)
                    == null
                && seen.add(subject)
                && kinds.contains(kind)) {
              newest.accept(kind, action);
            }
          };
      for (Map.Entry<String, ObjectNode> action : kept) {
        inForce.accept(action.getKey(), action.getValue());
      }
      if (isLarge) {
        LogFiles.read(store, commit, CheckpointWriter.KINDS, inForce);
      }
    }
    for (FileStatus part : KernelInternals.checkpointFiles(table)) {
      LogFiles.read(
          store,
          part,
          kinds,
          (kind, action) -> {
            if (!seen.contains(subject(kind, action))) {
              newest.accept(kind, action);
            }
          });
    }
  }

  /** Returns what an action is about. Of those with one subject, the newest holds. */
  private static Object subject(String kind, ObjectNode action) {
    JsonNode vector = action.path("deletionVector");
    return switch (kind) {
      case "add", "remove" ->
          List.of(
              URI.create(action.path("path").asText()),
              vector.path("storageType").asText(""),
              vector.path("pathOrInlineDv").asText(""),
              vector.path("offset").asText(""));
      case "txn" -> List.of(kind, action.path("appId").asText());
      case "domainMetadata" -> List.of(kind, action.path("domain").asText());
      default -> kind;
    };
  }
}
