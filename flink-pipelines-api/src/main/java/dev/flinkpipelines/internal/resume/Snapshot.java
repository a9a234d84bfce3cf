package dev.flinkpipelines.internal.resume;

import static java.util.stream.Collectors.toSet;

import dev.flinkpipelines.internal.flink.SnapshotMetadata;
import dev.flinkpipelines.internal.flink.SnapshotMetadata.Finished;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.plan.Uid;
import dev.flinkpipelines.internal.storage.PipelineStorage;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.core.fs.Path;

/** What a checkpoint's or savepoint's metadata says about a pipeline. */
final class Snapshot {
  static final String METADATA = PipelineStorage.SnapshotLocation.METADATA;

  /** An operator in the snapshot, with our reading of its uid. */
  record Operator(
      String name,
      String id,
      Optional<Uid> uid,
      boolean hasState,
      boolean isEmpty,
      boolean isFlinkCommitter,
      Finished finished) {}

  private final String path;
  private final long checkpointId;
  private final List<Operator> operators;
  private final Map<Scope, List<Operator>> byScope = new LinkedHashMap<>();

  Snapshot(String path, SnapshotMetadata metadata) {
    this.path = path;
    this.checkpointId = metadata.checkpointId();
    this.operators = metadata.operators().stream().map(Snapshot::describe).toList();
    operators.forEach(operator ->
        operator
            .uid()
            .ifPresent(
                uid -> byScope.computeIfAbsent(uid.scope(), _ -> new ArrayList<>()).add(operator)));
  }

  /**
   * Reads a snapshot's folder or its metadata file.
   *
   * @return empty if the metadata is there but does not parse
   * @throws IOException if it cannot be read, which says nothing about whether it is whole
   */
  static Optional<Snapshot> read(String path) throws IOException {
    Path given = new Path(path);
    Path file =
        given.getFileSystem().getFileStatus(given).isDir() ? new Path(given, METADATA) : given;
    byte[] bytes;
    try (InputStream in = file.getFileSystem().open(file)) {
      bytes = in.readAllBytes();
    }
    return SnapshotMetadata.parse(bytes, path).map(metadata -> new Snapshot(path, metadata));
  }

  private static Operator describe(SnapshotMetadata.Operator stored) {
    Optional<Uid> uid = Uid.find(stored.uid().orElse(null));
    String flinksWords = stored.uid().orElse("").replace(uid.map(Uid::text).orElse(""), "");
    return new Operator(
        stored.name(),
        stored.id(),
        uid,
        stored.hasState(),
        stored.isEmpty(),
        flinksWords.contains("Committer"),
        stored.finished());
  }

  String path() {
    return path;
  }

  long checkpointId() {
    return checkpointId;
  }

  List<Operator> operators() {
    return operators;
  }

  Set<Scope> scopes() {
    return byScope.keySet();
  }

  boolean holds(Scope scope) {
    return byScope.containsKey(scope);
  }

  boolean hasFinished(Scope scope) {
    return holds(scope)
        && operators(scope).stream().allMatch(operator -> operator.finished() == Finished.ALL);
  }

  /**
   * Returns whether nothing in it is left to do, given the flows that are known to have ended. Only
   * Flink's own committers can hold commits that such a flow has yet to make.
   */
  boolean hasNothingToResume(Predicate<Scope> hasEnded) {
    return scopes().stream()
            .allMatch(scope ->
                scope.kind() != Scope.Kind.FLOW || hasFinished(scope) || hasEnded.test(scope))
        && !holds(Scope.JOB)
        && operators.stream()
            .noneMatch(
                operator -> operator.isFlinkCommitter() && operator.finished() != Finished.ALL);
  }

  Optional<Integer> generation(Scope scope) {
    return uids(scope).map(Uid::generation).filter(Objects::nonNull).findAny();
  }

  Optional<String> sink(Scope flow) {
    return uids(flow).map(Uid::sink).filter(Objects::nonNull).findAny();
  }

  int sinkGeneration(Scope flow) {
    return uids(flow).map(Uid::sinkGeneration).filter(Objects::nonNull).findAny().orElse(0);
  }

  /** Returns how far those of a flow's operators had finished that outlive a refresh. */
  Finished sinkFinished(Scope flow) {
    Set<Finished> states =
        operators(flow).stream()
            .filter(operator -> operator.uid().map(Uid::sinkGeneration).isPresent())
            .map(Operator::finished)
            .collect(toSet());
    return states.size() > 1 ? Finished.SOME : states.stream().findAny().orElse(Finished.NONE);
  }

  private List<Operator> operators(Scope scope) {
    return byScope.getOrDefault(scope, List.of());
  }

  private Stream<Uid> uids(Scope scope) {
    return operators(scope).stream().flatMap(operator -> operator.uid().stream());
  }
}
