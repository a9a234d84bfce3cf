package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.cdc.AutoCdc;
import dev.flinkpipelines.internal.change.NetChanges;
import dev.flinkpipelines.internal.change.Origin;
import dev.flinkpipelines.internal.change.Reconciler;
import dev.flinkpipelines.internal.change.RowKey;
import dev.flinkpipelines.internal.change.UpdatePairer;
import dev.flinkpipelines.internal.commit.Commits;
import dev.flinkpipelines.internal.commit.EpochFormat;
import dev.flinkpipelines.internal.flink.BorrowedType;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.model.CdcColumns;
import dev.flinkpipelines.internal.model.CdcRules;
import dev.flinkpipelines.internal.model.Expectation;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.QueryKeys;
import dev.flinkpipelines.internal.model.ViewShape;
import dev.flinkpipelines.internal.operator.ExpectationOperator;
import dev.flinkpipelines.internal.operator.FlowGate;
import dev.flinkpipelines.internal.operator.RunDuties;
import dev.flinkpipelines.internal.query.Fingerprint;
import dev.flinkpipelines.internal.query.QueryOrder;
import dev.flinkpipelines.internal.query.ResultRows;
import dev.flinkpipelines.spi.SinkCapabilities.Routing;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * Builds what lies between a flow's stream and its sink.
 *
 * <pre>
 * with a key:  [expectations] -> [pair updates] -> [shuffle] -> gate, which may reconcile
 * without one: [expectations] -> [net changes] -> gate
 * by sequence: [expectations] -> events -> shuffle -> sequencer -> as one of those
 * </pre>
 *
 * <p>An {@code INSERT INTO} finds its state by this shape, so a change to it breaks savepoints.
 */
public final class FlowAttachment<T> {
  private final BoundFlow<T> flow;
  private final Transformation<T> source;
  private final ReadableConfig settings;
  private final String uidPrefix;
  private final @Nullable QueryKeys query;
  private DataStream<T> rows;
  private boolean mayDropRows;
  private boolean sharesSink;
  private @Nullable CdcRules<T> cdc;

  /**
   * Begins with the flow's own stream.
   *
   * @param query null unless the stream is the changelog of a query
   */
  FlowAttachment(
      BoundFlow<T> flow, DataStream<T> stream, String uidPrefix, @Nullable QueryKeys query) {
    this.flow = flow;
    this.source = stream.getTransformation();
    this.settings = stream.getExecutionEnvironment().getConfiguration();
    this.uidPrefix = uidPrefix;
    this.query = query;
    this.rows = stream;
    if (query != null) {
      QueryOrder.keepAcrossUnions(source);
    }
  }

  /** Attaches a query that belongs to no pipeline, and returns its last transformation. */
  public static <T> Transformation<?> attach(
      BoundFlow<T> flow, DataStream<T> rows, Optional<Integer> parallelism, QueryKeys keys) {
    return new FlowAttachment<>(
            flow, rows, flow.identity().uidPrefix(), flow.updates() ? keys : null)
        .attach(parallelism, RunDuties.NONE);
  }

  /** Has the flow's elements read as CDC events. */
  void readAs(CdcRules<T> rules) {
    cdc = rules;
  }

  /** Notes that other flows write the same sink. */
  void shareSink() {
    sharesSink = true;
  }

  /** Adds the flow's expectations, and returns the operators that its quarantines come from. */
  List<SingleOutputStreamOperator<T>> addExpectations(FlowDefinition<T> definition) {
    mayDropRows =
        definition.rejectsSink().isPresent()
            || definition.expectations().stream().anyMatch(Expectation::dropsRows);
    try {
      // The role is part of stored uids.
      return extendBranches(
          "screen",
          "Expectations of " + flow.flow(),
          () ->
              new ExpectationOperator<>(
                  flow,
                  definition.expectations(),
                  definition.rejectsSink().orElse(null),
                  cdc == null && sinksRules().isEmpty()));
    } catch (PipelineException e) {
      throw flow.blame(e);
    }
  }

  /** Adds the rest and the sink, and returns the last transformation. */
  Transformation<?> attach(Optional<Integer> parallelism, RunDuties duties) {
    try {
      Optional<CdcRules<T>> rules = Optional.ofNullable(cdc).or(this::sinksRules);
      if (rules.isPresent()) {
        return inSequence(rules.get()).attach(parallelism, duties);
      }
      Routing routing = flow.format().routing(flow);
      SingleOutputStreamOperator<T> gate =
          routing.isKeyed()
              ? gateByKey(routing, parallelism.isPresent(), duties)
              : gateWithoutKey(duties);
      parallelism.ifPresent(gate::setParallelism);
      Transformation<?> last = flow.format().attach(flow, gate);
      if (!Commits.isCommit(last)) {
        Transformations.operatorOf(gate.getTransformation(), FlowGate.class)
            .orElseThrow()
            .countCommits();
      }
      return last;
    } catch (PipelineException e) {
      throw flow.blame(e);
    }
  }

  /** Returns the rules for a changelog whose sink has a sequence column. */
  private Optional<CdcRules<T>> sinksRules() {
    if (!flow.updates()
        || flow.sequencing() != BoundFlow.Sequencing.NONE
        || !(flow.format() instanceof EpochFormat format)) {
      return Optional.empty();
    }
    return format
        .sequenceColumn(flow)
        .map(column -> {
          var rules = new CdcRules<T>();
          rules.keys =
              format.routing(flow).key().stream()
                  .map(flow.rowMapper().type().getFieldNames()::get)
                  .toList();
          rules.sequence = List.of(column);
          rules.isChangelog = true;
          rules.sharesTarget = sharesSink;
          return rules;
        });
  }

  private FlowAttachment<Row> inSequence(CdcRules<T> rules) {
    CdcColumns columns = CdcColumns.of(rules, flow.type());
    if (rules.isChangelog) {
      if (origin(columns.keys()) == Origin.UNORDERED_QUERY) {
        throw new PipelineException(
            "the keys do not identify its query's rows, so a retraction could not be told from a"
                + " delete by its sequence. Remove the option 'sequenceBy'.");
      }
      extendBranches(
          "pairs",
          "Pairs of " + flow.flow(),
          () -> new UpdatePairer<>(new RowKey<>(flow, settings), flow.type(), Origin.STREAM));
    }
    BoundFlow<Row> target =
        flow.sequenced(
            columns.target(),
            rules.isChangelog ? BoundFlow.Sequencing.BY_SINK : BoundFlow.Sequencing.AUTO_CDC);
    return new FlowAttachment<>(
        target,
        AutoCdc.order(flow, target, rules, columns, Branches.of(flow, rows), uidPrefix),
        uidPrefix,
        null);
  }

  private SingleOutputStreamOperator<T> gateByKey(
      Routing routing, boolean rescales, RunDuties duties) {
    var key = new RowKey<>(flow, settings);
    Origin origin = origin(routing.key());
    if (flow.updates()) {
      extendBranches(
          "changes",
          "Changes of " + flow.flow(),
          () -> new UpdatePairer<>(key, flow.type(), origin));
    }
    if (routing.alwaysShuffles()
        || flow.updates()
        || rescales
        || Branches.of(flow, rows).size() > 1) {
      // After a rescale, rows that a barrier had overtaken could be overtaken by newer ones too.
      rows =
          Transformations.keepAligned(
              new DataStream<>(
                  rows.getExecutionEnvironment(), rows.keyBy(key, Types.INT).getTransformation()));
    }
    if (origin != Origin.UNORDERED_QUERY) {
      return gate(new FlowGate<>(flow, duties, null), List.of());
    }
    // Expectations let the retractions of the rows that they drop pass.
    boolean retractionsMayDiffer =
        !mayDropRows
            && (!QueryOrder.mayReorder(source) || ResultRows.unsteadyFunction(source).isPresent());
    var reconciling =
        new Reconciler.Settings<>(
            key,
            flow.type(),
            mayDropRows ? ResultRows.unsteadyColumns(source) : List.of(),
            retractionsMayDiffer,
            settings.get(ExecutionConfigOptions.IDLE_STATE_RETENTION));
    SingleOutputStreamOperator<T> gate =
        gate(new FlowGate<>(flow, duties, reconciling), routing.key());
    Transformations.keyState(gate, key, Types.INT);
    return gate;
  }

  private Origin origin(List<Integer> key) {
    if (query == null) {
      return Origin.STREAM;
    }
    return query.identifyRows(key) ? Origin.ORDERED_QUERY : Origin.UNORDERED_QUERY;
  }

  private SingleOutputStreamOperator<T> gateWithoutKey(RunDuties duties) {
    List<DataStream<T>> branches = Branches.of(flow, rows);
    rows = Branches.union(branches);
    if (query instanceof ViewShape) {
      // The table counts equal rows, so any order will do if no barrier overtakes a row.
      QueryOrder.alignCheckpoints(source);
    } else if (query != null && QueryOrder.mayReorder(source)) {
      QueryOrder.alignCheckpoints(source);
      rows =
          chain(
                  Transformations.keepAligned(rows.global()),
                  "Changes of " + flow.flow(),
                  new NetChanges<>(flow.type()))
              .uid(uidPrefix + "net")
              .setParallelism(1);
    }
    SingleOutputStreamOperator<T> gate = gate(new FlowGate<>(flow, duties, null), List.of());
    return branches.size() > 1 ? gate.setParallelism(1) : gate;
  }

  /**
   * The gate also heads the sink's chain after a shuffle. Unaligned checkpoints file in-flight rows
   * under the head's uid, and this one has a generation, so a refresh drops them.
   */
  private SingleOutputStreamOperator<T> gate(FlowGate<T> gate, List<Integer> keptBy) {
    String name = "Flow " + flow.flow();
    return chain(
            rows, Fingerprint.of(source, keptBy).map(plan -> plan.mark(name)).orElse(name), gate)
        .uid(uidPrefix + "gate");
  }

  private List<SingleOutputStreamOperator<T>> extendBranches(
      String role, String name, Supplier<OneInputStreamOperator<T, T>> operator) {
    List<SingleOutputStreamOperator<T>> added = new ArrayList<>();
    for (DataStream<T> branch : Branches.of(flow, rows)) {
      added.add(
          chain(branch, name, operator.get())
              .uid(uidPrefix + role + (added.isEmpty() ? "" : "-" + added.size())));
    }
    rows = Branches.union(added);
    return added;
  }

  /** Adds an operator that only reads its rows. Unless the stream was just shuffled, it chains. */
  private SingleOutputStreamOperator<T> chain(
      DataStream<T> input, String name, OneInputStreamOperator<T, T> operator) {
    TypeInformation<T> output =
        operator instanceof FlowGate && flow.format().borrowsRows()
            ? new BorrowedType<>(flow.type())
            : flow.type();
    SingleOutputStreamOperator<T> added =
        BorrowedType.lend(input).transform(name, output, operator);
    Branches.leader(flow, input)
        .ifPresent(leader -> Transformations.follow(added.getTransformation(), leader));
    return added;
  }
}
