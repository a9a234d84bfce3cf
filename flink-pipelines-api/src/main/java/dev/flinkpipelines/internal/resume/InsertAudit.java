package dev.flinkpipelines.internal.resume;

import dev.flinkpipelines.internal.query.Fingerprint;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks an {@code INSERT INTO}, which has no uids of its own, against the snapshot it is given.
 */
public final class InsertAudit {
  static final String CHANGED =
      "its query has changed since the snapshot, and would misread the state in it.";

  private static final Logger LOG = LoggerFactory.getLogger(InsertAudit.class);

  private InsertAudit() {}

  /** Refuses an insert if the snapshot holds others of its name, and none with its plan. */
  public static void check(
      FlowContext<?> flow, List<Transformation<?>> operators, ReadableConfig settings) {
    Optional<String> path =
        settings.getOptional(StateRecoveryOptions.SAVEPOINT_PATH).filter(given -> !given.isBlank());
    List<String> stored = path.map(InsertAudit::operatorNames).orElse(List.of());
    for (Transformation<?> operator : operators) {
      String name = operator.getName();
      List<String> earlier =
          stored.stream()
              .filter(old -> Fingerprint.unmark(old).equals(Fingerprint.unmark(name)))
              .toList();
      if (!earlier.isEmpty() && earlier.stream().allMatch(old -> Fingerprint.differ(old, name))) {
        throw flow.fail(CHANGED + " Undo the change, or start without the snapshot.", null);
      }
    }
  }

  private static List<String> operatorNames(String path) {
    try {
      return Snapshot.read(path).stream()
          .flatMap(snapshot -> snapshot.operators().stream())
          .map(Snapshot.Operator::name)
          .toList();
    } catch (IOException e) {
      // A SQL client may have no access to the cluster's storage, and Flink reports a wrong path.
      LOG.warn("Cannot read the snapshot at {}, so changes to the query go unchecked.", path, e);
      return List.of();
    }
  }
}
