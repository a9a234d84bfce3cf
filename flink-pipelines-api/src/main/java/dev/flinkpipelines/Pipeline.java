package dev.flinkpipelines;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.model.FunctionFormats;
import dev.flinkpipelines.internal.plan.Explanation;
import dev.flinkpipelines.internal.plan.Graph;
import dev.flinkpipelines.internal.plan.TableFlows;
import dev.flinkpipelines.internal.plan.Validator;
import dev.flinkpipelines.internal.resume.Launch;
import dev.flinkpipelines.spi.SinkFormat;
import dev.flinkpipelines.spi.SinkSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;

/**
 * Named sinks and the flows that feed them, compiled to one checkpointed Flink job.
 *
 * <pre>{@code
 * var pipeline = Pipeline.create("flights", env).storage("s3a://ops/pipelines/flights");
 * pipeline.createSink("lake", "delta", Map.of("path", "s3a://lake/flights"));
 * pipeline.appendFlow("archive", "lake", flights);
 * pipeline.run();
 * }</pre>
 *
 * <p>Declarations may come in any order. Nothing is checked until {@link #validate}, which {@link
 * #run}, {@link #start} and {@link #compile} call first. Only one of those three may be called,
 * once.
 */
public final class Pipeline {
  private final Definition definition;

  private Pipeline(Definition definition) {
    this.definition = definition;
  }

  public static Pipeline create(String name, StreamExecutionEnvironment env) {
    return new Pipeline(new Definition(requireNonNull(name, "name"), requireNonNull(env, "env")));
  }

  /**
   * Sets the folder for checkpoints and progress, on any of Flink's file systems. The default is a
   * folder of the pipeline's name under {@code execution.checkpointing.dir}.
   */
  public Pipeline storage(String uri) {
    editable().setStorage(requireNonNull(uri, "uri"));
    return this;
  }

  /** Adds a format that {@link #createSink(String, String, Map)} can name. */
  public Pipeline register(SinkFormat format) {
    editable().formats().register(format);
    return this;
  }

  /** Sets options for every sink of a format, such as a catalog's address. A sink's own win. */
  public Pipeline defaults(String format, Map<String, String> options) {
    editable().formats().addDefaults(format, options);
    return this;
  }

  /** Names a sink of format {@code delta}, {@code kafka}, {@code eventhubs} or a registered one. */
  public void createSink(String name, String format, Map<String, String> options) {
    requireNonNull(format, "format");
    Map<String, String> copy = new HashMap<>(options);
    addSink(name, () -> new SinkSpec(definition.formats().find(format), copy));
  }

  /** Names a sink that a format's typed builder has described. */
  public void createSink(String name, SinkSpec spec) {
    requireNonNull(spec, "spec");
    addSink(name, () -> spec);
  }

  /** Names a sink that hands its rows to a function in batches. Needs {@code flink-sink-custom}. */
  public <T> BatchSettings foreachBatchSink(String name, Class<T> type, BatchHandler<T> handler) {
    var settings = new BatchSettings();
    addSink(
        name,
        () -> new SinkSpec(FunctionFormats.load().foreachBatch(type, handler), settings.options()));
    return settings;
  }

  /** Names a sink that hands over its rows one by one. Needs {@code flink-sink-custom}. */
  public <T> void foreachSink(String name, Class<T> type, RowWriter<T> writer) {
    addSink(name, () -> new SinkSpec(FunctionFormats.load().foreach(type, writer), Map.of()));
  }

  /** Names a stream that several flows share, or that a query reads, and returns it. */
  public <T> DataStream<T> view(String name, DataStream<T> stream) {
    editable()
        .views()
        .add(new Dataset.View(requireNonNull(name, "name"), requireNonNull(stream, "stream")));
    return stream;
  }

  /** Appends a stream to the sink named {@code target}. The flow's name keys its progress. */
  public <T> Flow<T> appendFlow(String name, String target, DataStream<T> stream) {
    return add(name, target, rows(stream), false);
  }

  /** Appends the result of a query that only inserts. Needs a table planner. */
  public Flow<RowData> appendFlow(String name, String target, Table query) {
    return add(name, target, TableFlows.appends(query), false);
  }

  /**
   * Appends the result of SQL over the pipeline's views. It must only insert. Needs a table
   * planner.
   */
  public Flow<RowData> appendFlow(String name, String target, String sql) {
    return add(
        name, target, new FlowInput.Text<>(requireNonNull(sql, "sql"), TableFlows::appends), false);
  }

  /** Sends a changelog of {@link Row} or {@link RowData} to a sink that can take updates. */
  public <T> Flow<T> updateFlow(String name, String target, DataStream<T> changes) {
    return add(name, target, rows(changes), true);
  }

  /** Sends the changes of any query to a sink that can take updates. Needs a table planner. */
  public Flow<Row> updateFlow(String name, String target, Table query) {
    return add(name, target, TableFlows.updates(query), true);
  }

  /**
   * Sends the changes of SQL over the pipeline's views to a sink that can take updates. Needs a
   * table planner.
   */
  public Flow<Row> updateFlow(String name, String target, String sql) {
    return add(
        name, target, new FlowInput.Text<>(requireNonNull(sql, "sql"), TableFlows::updates), true);
  }

  /**
   * Makes the run that follows forget the progress and state of these flows and views. Their
   * sources are read again and the rows appended again; nothing is deleted from a sink.
   */
  public Pipeline fullRefresh(String... names) {
    editable().refreshed().addAll(List.of(names));
    return this;
  }

  /** Refreshes every flow, as {@link #fullRefresh} does. */
  public Pipeline fullRefreshAll() {
    return fullRefresh(Definition.ALL);
  }

  /** Declares that these flows or views were removed on purpose, and drops what state they had. */
  public Pipeline removed(String... names) {
    editable().removed().addAll(List.of(names));
    return this;
  }

  /**
   * Checks the declarations, without touching storage or any sink.
   *
   * @throws PipelineException with every problem
   */
  public void validate() {
    Validator.validate(definition);
  }

  /** Returns the sources, views, flows and sinks as text. No option values appear in it. */
  public String explain() {
    return new Explanation(Validator.validate(definition)).text();
  }

  /** Returns the same as {@link #explain}, as a Mermaid flowchart. */
  public String explainAsMermaid() {
    return new Explanation(Validator.validate(definition)).mermaid();
  }

  /**
   * Only attaches the flows to the environment, for a platform that restores the job itself. Call
   * {@code env.execute()} afterwards.
   */
  public void compile() {
    Launch.attach(compileOnce());
  }

  /** Resumes from storage and submits the job. Returns a handle to watch and stop it. */
  public PipelineRun start() throws Exception {
    Launch launch = Launch.resume(compileOnce());
    return new PipelineRun(launch, launch.hasWork() ? definition.env().executeAsync() : null);
  }

  /**
   * Resumes from storage and runs the job. Blocks until it ends, unless it is submitted detached.
   *
   * @throws PipelineException if the pipeline is invalid, or failed in a way no restart can cure
   */
  public void run() throws Exception {
    Launch launch = Launch.resume(compileOnce());
    if (launch.hasWork()) {
      try (var _ = StopOnSignal.install(definition.env(), job -> new PipelineRun(launch, job))) {
        definition.env().execute();
      } catch (Exception e) {
        throw PipelineRun.clearest(e);
      }
    }
  }

  private static <T> FlowInput<T> rows(DataStream<T> stream) {
    return new FlowInput.Rows<>(requireNonNull(stream, "stream"), null);
  }

  private <T> Flow<T> add(String name, String target, FlowInput<T> input, boolean updates) {
    var flow = new FlowDefinition<>(name, target, input, updates);
    editable().add(flow);
    return new Flow<>(definition, flow);
  }

  private void addSink(String name, Supplier<SinkSpec> spec) {
    editable().sinks().add(new Dataset.Sink(requireNonNull(name, "name"), spec));
  }

  private Definition editable() {
    definition.requireOpen();
    return definition;
  }

  private Graph compileOnce() {
    Graph graph = Validator.validate(editable());
    definition.close();
    return graph;
  }
}
