package dev.flinkpipelines.internal.resume;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.internal.flink.SnapshotMetadata;
import dev.flinkpipelines.internal.flink.SnapshotMetadata.Finished;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.plan.RunPlan;
import dev.flinkpipelines.internal.plan.Validator;
import dev.flinkpipelines.internal.storage.FlowJournal;
import dev.flinkpipelines.internal.storage.Position;
import dev.flinkpipelines.internal.storage.RunId;
import dev.flinkpipelines.testkit.MemorySink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RunPlannerTest {
  private static final Scope ROWS = new Scope(Scope.Kind.FLOW, "rows");
  private static final Scope NUMBERS = new Scope(Scope.Kind.VIEW, "numbers");
  private static final long CHECKPOINT = 5;

  private final StreamExecutionEnvironment env = new StreamExecutionEnvironment();
  private final Definition definition = new Definition("test", env);
  private final DataStream<Long> numbers = env.fromSequence(0, 1);
  private final FlowDefinition<Long> rows = flow("rows");
  private final List<SnapshotMetadata.Operator> stored = new ArrayList<>();
  private final Map<Scope, FlowJournal.History> histories = new HashMap<>();
  private final List<String> problems = new ArrayList<>();
  private final MemorySink<Long> sink = new MemorySink<>();
  private boolean resumes = true;

  RunPlannerTest() {
    definition.views().add(new Dataset.View("numbers", numbers));
    definition.sinks().add(new Dataset.Sink("out", sink::spec));
  }

  @AfterEach
  void closeSink() {
    sink.close();
  }

  private FlowDefinition<Long> flow(String name) {
    var flow = new FlowDefinition<>(name, "out", new FlowInput.Rows<>(numbers, null), false);
    definition.add(flow);
    return flow;
  }

  /** Makes the snapshot hold the view and the flow {@code rows}, in their second generation. */
  private void snapshotOf(String target, Finished flow, Finished commits) {
    Map.of(
            "view/numbers/g1/op/Source/0",
            flow,
            "flow/rows/g1/gate",
            flow,
            "flow/rows/to-" + target + "/s0/commit/memory",
            commits)
        .forEach((uid, finished) ->
            stored.add(
                new SnapshotMetadata.Operator(
                    uid, uid, Optional.of("fp1/" + uid), true, false, finished)));
  }

  private void journal(long checkpoint, boolean ended) {
    histories.put(
        ROWS, new FlowJournal.History(new Position(new RunId(1, "0"), checkpoint), 1, ended));
  }

  private RunPlan plan() throws IOException {
    Optional<Snapshot> snapshot =
        stored.isEmpty()
            ? Optional.empty()
            : Optional.of(new Snapshot("chk", new SnapshotMetadata(CHECKPOINT, stored)));
    return new RunPlanner(
            Validator.validate(definition),
            new StartingPoint(snapshot, histories, "storage holds none"),
            resumes,
            problems)
        .plan(null, false);
  }

  @Test
  void aNewPipelineStartsAtGenerationZero() throws IOException {
    RunPlan plan = plan();
    assertThat(plan.generation(ROWS)).isZero();
    assertThat(plan.finished()).isEmpty();
    assertThat(problems).isEmpty();
  }

  @Test
  void aRestoredFlowKeepsItsGeneration() throws IOException {
    snapshotOf("out", Finished.NONE, Finished.NONE);
    journal(CHECKPOINT, false);
    RunPlan plan = plan();
    assertThat(plan.generations()).isEqualTo(Map.of(ROWS, 1, NUMBERS, 1));
    assertThat(plan.rewoundTo()).isEmpty();
    assertThat(problems).isEmpty();
  }

  @Test
  void aSnapshotThatStorageHasPassedIsARewind() throws IOException {
    snapshotOf("out", Finished.NONE, Finished.NONE);
    journal(CHECKPOINT + 1, false);
    assertThat(plan().rewoundTo()).isEqualTo(Map.of(ROWS, CHECKPOINT));
  }

  @Test
  void aRefreshKeepsPendingCommitsUnlessTheyAreDroppedByName() throws IOException {
    snapshotOf("out", Finished.NONE, Finished.NONE);
    definition.refreshed().add("rows");
    rows.setFormerSink("out");
    assertThat(plan().generations()).isEqualTo(Map.of(ROWS, 2, NUMBERS, 2));
    assertThat(plan().sinkGeneration(ROWS)).isZero();

    rows.setDropsPendingCommits();
    assertThat(plan().sinkGeneration(ROWS)).isOne();
    assertThat(problems).isEmpty();
  }

  @Test
  void withoutARefreshNoCommitIsDropped() throws IOException {
    snapshotOf("out", Finished.NONE, Finished.NONE);
    rows.setDropsPendingCommits();
    assertThat(plan().sinkGeneration(ROWS)).isZero();
  }

  @Test
  void aHalfFinishedSinkCannotBeRefreshed() throws IOException {
    snapshotOf("out", Finished.ALL, Finished.SOME);
    definition.refreshed().add("rows");
    plan();
    assertThat(problems).singleElement().asString().contains("dropPendingCommits()");
  }

  @Test
  void aFinishedFlowIsLeftOutWithItsView() throws IOException {
    journal(CHECKPOINT, true);
    assertThat(plan().finished()).containsOnly(ROWS, NUMBERS);
  }

  @Test
  void progressWithoutASnapshotIsRefused() throws IOException {
    journal(CHECKPOINT, false);
    plan();
    resumes = false;
    plan();
    assertThat(problems)
        .satisfiesExactly(
            problem -> assertThat(problem).contains("made progress", "storage holds none"),
            problem -> assertThat(problem).contains("Flink was given no snapshot"));
  }

  @Test
  void anotherSinkMustBeDeclared() throws IOException {
    snapshotOf("old", Finished.NONE, Finished.NONE);
    plan();
    rows.setFormerSink("old");
    plan();
    assertThat(problems).singleElement().asString().contains("movedFrom(\"old\")");
  }

  @Test
  void aNewFlowMustAcceptThatItsViewHasAdvanced() throws IOException {
    snapshotOf("out", Finished.NONE, Finished.NONE);
    FlowDefinition<Long> late = flow("late");
    plan();
    late.setStartsFromNow();
    plan();
    assertThat(problems)
        .singleElement()
        .asString()
        .contains("Flow 'late' is new", "startFromNow()");
  }
}
