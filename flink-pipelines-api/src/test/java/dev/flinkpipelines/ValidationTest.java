package dev.flinkpipelines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testkit.MemorySink;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValidationTest {
  private final StreamExecutionEnvironment env =
      StreamExecutionEnvironment.createLocalEnvironment();
  private final Pipeline pipeline = Pipeline.create("test", env);
  private final SinkSpec memory = new MemorySink<Long>().spec();

  private List<String> problems() {
    return ((PipelineException) catchThrowable(pipeline::validate)).problems();
  }

  private DataStream<Long> numbers() {
    return env.fromSequence(0, 9);
  }

  private void addValidFlow() {
    pipeline.createSink("out", memory);
    pipeline.appendFlow("rows", "out", numbers());
  }

  @Test
  void everyProblemIsReportedAtOnce() {
    env.setRuntimeMode(RuntimeExecutionMode.BATCH);
    pipeline.createSink("out", memory);
    pipeline.createSink("OUT", memory);
    pipeline.createSink("lake", "delta", Map.of());
    pipeline.createSink(
        "odd", new SinkSpec(memory.format(), Map.of("allowRewnd", "true", "allowRewind", "maybe")));
    DataStream<Long> shared = numbers();
    pipeline.appendFlow("a", "out", shared);
    pipeline.appendFlow("a", "lake", numbers());
    pipeline.appendFlow("b", "odd", shared.map(number -> number));
    pipeline.appendFlow("c/d", "ouy", numbers());

    assertThat(problems())
        .satisfiesExactlyInAnyOrder(
            problem -> assertThat(problem).startsWith("More than one sink is named 'OUT'"),
            problem -> assertThat(problem).startsWith("More than one flow or view is named 'a'"),
            problem ->
                assertThat(problem).startsWith("'c/d' is not a valid name for a flow or view"),
            problem ->
                assertThat(problem)
                    .startsWith(
                        "Flow 'c/d' cannot write to sink 'ouy': there is no such sink or table. Did"
                            + " you mean"),
            problem -> assertThat(problem).startsWith("Sink 'OUT' has no flow"),
            problem -> assertThat(problem).contains("execution.runtime-mode", "BATCH"),
            problem ->
                assertThat(problem).contains("feeds both flow 'a' and flow 'b'", "pipeline.view"),
            problem ->
                assertThat(problem)
                    .contains("sink 'lake'", "Add dev.flinkpipelines:flink-sink-delta"),
            problem ->
                assertThat(problem)
                    .isEqualTo(
                        "Flow 'b' cannot write to sink 'odd': unknown option 'allowRewnd'. Did you"
                            + " mean 'allowRewind'?"),
            problem -> assertThat(problem).endsWith("option 'allowRewind' must be true or false."));
  }

  @Test
  void anEmptyPipelineIsRefused() {
    assertThat(problems())
        .containsExactly("Pipeline 'test' has no flows. Add one with appendFlow(...).");
  }

  @Test
  void aMisspeltFormatGetsTheNearestName() {
    pipeline.createSink("out", "kafak", Map.of());
    pipeline.appendFlow("rows", "out", numbers());
    assertThat(problems())
        .singleElement()
        .asString()
        .endsWith("unknown format 'kafak'. Did you mean 'kafka'?");
  }

  @Test
  void aForeachSinkNamesItsArtifact() {
    pipeline.foreachBatchSink("out", Long.class, batch -> {});
    pipeline.appendFlow("rows", "out", numbers());
    assertThat(problems())
        .singleElement()
        .asString()
        .contains("dev.flinkpipelines:flink-sink-custom");
  }

  @ParameterizedTest
  @CsvSource({
    "execution.checkpointing.mode, AT_LEAST_ONCE",
    "execution.checkpointing.checkpoints-after-tasks-finish, false",
    "execution.checkpointing.interval, 9223372036854775807 ms",
    "flink-pipelines.full-refresh.names, rows",
    "flink-pipelines.ful-refresh.id, 1"
  })
  void aSettingThatBreaksAGuaranteeIsNamed(String key, String value) {
    env.configure(Configuration.fromMap(Map.of(key, value)));
    addValidFlow();
    assertThat(problems()).singleElement().asString().contains(key);
  }

  @Test
  void checkpointingIsTurnedOnUnlessTheUserHas() {
    addValidFlow();
    pipeline.compile();
    assertThat(env.getCheckpointInterval()).isEqualTo(10_000);
    assertThat(env.getCheckpointConfig().getMinPauseBetweenCheckpoints()).isEqualTo(5000);

    StreamExecutionEnvironment own =
        StreamExecutionEnvironment.createLocalEnvironment().enableCheckpointing(123);
    Pipeline other = Pipeline.create("other", own);
    other.createSink("out", memory);
    other.appendFlow("rows", "out", own.fromSequence(0, 1));
    other.compile();
    assertThat(own.getCheckpointInterval()).isEqualTo(123);
    assertThat(own.getCheckpointConfig().getMinPauseBetweenCheckpoints()).isZero();
  }

  @Test
  void runningWithoutStorageIsRefused() {
    addValidFlow();
    assertThatThrownBy(pipeline::run).hasMessageContaining("nowhere to keep its progress");
  }

  @Test
  void refreshingOneFlowOfAViewNamesTheOthers() {
    pipeline.createSink("out", memory);
    DataStream<Long> view = pipeline.view("numbers", numbers());
    pipeline.appendFlow("a", "out", view);
    pipeline.appendFlow("b", "out", view);
    pipeline.fullRefresh("a");
    assertThat(problems())
        .singleElement()
        .asString()
        .startsWith("Cannot refresh 'a' without 'b': they share the view 'numbers'");
  }

  @Test
  void uidsDependOnNeitherDeclarationOrderNorStatelessSteps() {
    assertThat(uids(true))
        .containsAll(uids(false))
        .contains(
            "fp1/flow/a/g0/uid/mine",
            "fp1/view/v/g0/op/Source+Sequence+Source/0",
            "fp1/flow/a/to-out/s0/commit/memory");
  }

  private List<String> uids(boolean changed) {
    StreamExecutionEnvironment local = StreamExecutionEnvironment.createLocalEnvironment();
    Pipeline built = Pipeline.create("test", local);
    built.createSink("out", memory);
    DataStream<Long> view = built.view("v", local.fromSequence(0, 9));
    Runnable a =
        () ->
            built.appendFlow(
                "a",
                "out",
                (changed ? view.filter(number -> true) : view).map(number -> number).uid("mine"));
    Runnable b =
        () ->
            built.appendFlow(
                "b", "out", view.keyBy(number -> number).countWindow(2).reduce(Long::sum));
    (changed ? List.of(b, a) : List.of(a, b)).forEach(Runnable::run);
    view.print();
    built.compile();
    return local.getStreamGraph().getStreamNodes().stream()
        .map(StreamNode::getTransformationUID)
        .toList();
  }

  @Test
  void explainDrawsTheGraphWithoutOptionValues() {
    pipeline.createSink("out", new SinkSpec(memory.format(), Map.of("allowRewind", "false")));
    pipeline.appendFlow(
        "rows", "out", pipeline.view("numbers", env.fromSequence(0, 1).name("\"one\"")));
    assertThat(pipeline.explain())
        .isEqualTo(
            """
            pipeline test
              source "one" of numbers -> view numbers
              view numbers -> flow rows
              flow rows -> sink out: memory [allowRewind]
            """);
    assertThat(pipeline.explainAsMermaid())
        .startsWith(
            """
            flowchart LR
              n0["source #34;one#34; of numbers"] --> n1["view numbers"]
              n1 --> n2\
            """);
  }
}
