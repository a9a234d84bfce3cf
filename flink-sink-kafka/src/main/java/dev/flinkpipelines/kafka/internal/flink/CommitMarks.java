package dev.flinkpipelines.kafka.internal.flink;

import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.storage.Folder;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;

/**
 * Notes a subtask's last commits in the pipeline's storage, as empty files named {@code
 * <transactional id>_<producer id>_<epoch>}. The newest snapshot lists them as pending, and by the
 * time that it is restored the broker may have forgotten them.
 */
final class CommitMarks {
  /** A snapshot also lists the transactions of the aborted checkpoints before it. */
  private static final int KEPT_CHECKPOINTS = 32;

  private final Optional<Folder> folder;
  private final Deque<List<String>> checkpoints = new ArrayDeque<>();

  CommitMarks(FlowIdentity flow) throws IOException {
    folder =
        Optional.ofNullable(flow.storage())
            .map(storage -> storage.pipeline().sinkFolder(flow.id()).resolve("committed"));
    if (folder.isPresent()) {
      checkpoints.add(folder.get().list());
    }
  }

  boolean has(KafkaCommittable transaction) {
    return checkpoints.stream().anyMatch(names -> names.contains(name(transaction)));
  }

  /**
   * Notes transactions that were committed.
   *
   * @param supersede whether they are of a later checkpoint than those noted before
   */
  void add(List<KafkaCommittable> committed, boolean supersede) throws IOException {
    if (folder.isEmpty() || committed.isEmpty()) {
      return;
    }
    List<String> names = committed.stream().map(CommitMarks::name).toList();
    for (String name : names) {
      folder.get().mark(name);
    }
    checkpoints.add(names);
    while (supersede && checkpoints.size() > KEPT_CHECKPOINTS) {
      for (String name : checkpoints.remove()) {
        folder.get().delete(name);
      }
    }
  }

  private static String name(KafkaCommittable transaction) {
    return transaction.getTransactionalId()
        + "_"
        + transaction.getProducerId()
        + "_"
        + transaction.getEpoch();
  }
}
