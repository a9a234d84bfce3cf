package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.Flow;
import dev.flinkpipelines.testkit.MemorySink;
import java.io.IOException;
import java.util.function.Supplier;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a changed program keeps, and what it must declare. */
class ChangedPipelineITCase {
  @RegisterExtension final Rig rig = new Rig();
  @AutoClose private final MemorySink<Long> sink = new MemorySink<>();
  @AutoClose private final MemorySink<Long> other = new MemorySink<>();
  private final Feed feed = new Feed();

  /** Replaces each number with the count of those before it, so that lost state shows. */
  private static final class Counting extends RichMapFunction<Long, Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public Long map(Long number) throws IOException {
      ValueState<Long> count =
          getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
      count.update(count.value() == null ? 0 : count.value() + 1);
      return count.value();
    }
  }

  private static DataStream<Long> counted(DataStream<Long> numbers) {
    return numbers.keyBy(number -> 0).map(new Counting());
  }

  private DataStream<Long> view() {
    rig.define().createSink("out", sink.spec());
    return rig.pipeline.view("numbers", feed.in(rig.env));
  }

  private void runUpTo(int rows) throws Exception {
    feed.upTo(rows);
    rig.start();
    rig.checkpoint(feed);
    rig.run.stop();
  }

  @BeforeEach
  void runTheFirstVersion() throws Exception {
    DataStream<Long> view = view();
    rig.pipeline.appendFlow("rows", "out", counted(view));
    runUpTo(10);
  }

  @Test
  void aNewFlowAStatelessStepAndAnotherParallelismKeepAllProgress() throws Exception {
    rig.parallelism = 3;
    DataStream<Long> view = view();
    rig.pipeline.createSink("other", other.spec());
    rig.pipeline.appendFlow("new", "other", new Feed().upTo(5).in(rig.env));
    rig.pipeline.appendFlow(
        "rows", "out", counted(view.filter(number -> true).map(number -> number).name("Same")));
    runUpTo(20);
    assertThat(sink.rows()).containsExactlyInAnyOrderElementsOf(numbers(20));
    assertThat(other.rows()).containsExactlyInAnyOrderElementsOf(numbers(5));
  }

  @Test
  void aStepThatCouldTakeAnothersStateIsRefusedUntilItHasAUid() throws Exception {
    DataStream<Long> view = view();
    rig.pipeline.appendFlow("rows", "out", counted(view.map(number -> number)));
    assertRefused(rig::start).hasMessageContainingAll("'Map' in flow 'rows'", "uid(");

    view = view();
    rig.pipeline.appendFlow("rows", "out", counted(view.map(number -> number).uid("same")));
    runUpTo(20);
    assertThat(sink.rows()).containsExactlyInAnyOrderElementsOf(numbers(20));
  }

  @Test
  void removingAStatefulStepIsRefused() {
    DataStream<Long> view = view();
    rig.pipeline.appendFlow("rows", "out", view);
    assertRefused(rig::start)
        .hasMessageContainingAll("Operator 'Map' of flow 'rows' holds state", "fullRefresh");
  }

  @Test
  void aRenamedFlowIsRefusedUntilItSaysSo() throws Exception {
    DataStream<Long> view = view();
    rig.pipeline.appendFlow("renamed", "out", counted(view));
    assertRefused(rig::start)
        .hasMessageContainingAll("pipeline.removed(\"rows\")", "renamedFrom(\"rows\")");

    view = view();
    rig.pipeline.appendFlow("renamed", "out", counted(view)).renamedFrom("rows");
    runUpTo(20);
    assertThat(sink.rows()).containsExactlyInAnyOrderElementsOf(numbers(20));
  }

  @Test
  void anotherTargetIsRefusedUntilItIsDeclared() throws Exception {
    Supplier<Flow<Long>> moved =
        () -> {
          rig.define().createSink("other", other.spec());
          return rig.pipeline.appendFlow(
              "rows", "other", counted(rig.pipeline.view("numbers", feed.in(rig.env))));
        };
    assertThat(moved.get()).isNotNull();
    assertRefused(rig::start).hasMessageContaining("movedFrom(\"out\")");

    moved.get().movedFrom("out");
    runUpTo(15);
    assertThat(other.rows()).containsExactlyInAnyOrder(10L, 11L, 12L, 13L, 14L);
  }

  @Test
  void aNewFlowOnAnAdvancedViewStartsFromNowOrRefreshesTheView() throws Exception {
    DataStream<Long> view = view();
    rig.pipeline.removed("rows").appendFlow("late", "out", view);
    assertRefused(rig::start)
        .hasMessageContainingAll(
            "view 'numbers' has already advanced", "startFromNow()", "fullRefresh(\"numbers\")");

    view = view();
    rig.pipeline.removed("rows").appendFlow("late", "out", view).startFromNow();
    runUpTo(20);
    assertThat(sink.rows()).containsExactlyInAnyOrderElementsOf(numbers(20));

    view = view();
    rig.pipeline.createSink("other", other.spec());
    rig.pipeline.appendFlow("late", "out", view);
    rig.pipeline.fullRefresh("numbers").appendFlow("later", "other", view);
    runUpTo(20);
    assertThat(other.rows()).containsExactlyInAnyOrderElementsOf(numbers(20));
    assertThat(sink.rows()).hasSize(40);
  }
}
