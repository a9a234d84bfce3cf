package dev.flinkpipelines;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.element.ColumnsInfo;
import dev.flinkpipelines.internal.flink.Tables;
import dev.flinkpipelines.internal.model.CdcRules;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.model.FunctionFormats;
import dev.flinkpipelines.internal.plan.Explanation;
import dev.flinkpipelines.internal.plan.Graph;
import dev.flinkpipelines.internal.plan.Resolver;
import dev.flinkpipelines.internal.plan.TableFlows;
import dev.flinkpipelines.internal.plan.Validator;
import dev.flinkpipelines.internal.plan.ViewQueries;
import dev.flinkpipelines.internal.resume.Launch;
import dev.flinkpipelines.internal.source.TableRead;
import dev.flinkpipelines.spi.SinkFormat;
import dev.flinkpipelines.spi.SinkSpec;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;

/**
 * Named tables and sinks, and the flows that feed them, compiled to one checkpointed Flink job.
 *
 * <pre>{@code
 * var pipeline = Pipeline.create("flights", env).storage("s3a://ops/pipelines/flights");
 * pipeline.createSink("lake", "delta", Map.of("path", "s3a://lake/flights"));
 * pipeline.appendFlow("archive", "lake", flights);
 * pipeline.run();
 * }</pre>
 *
 * <p>Declarations may come in any order. Nothing is checked until {@link #validate}, which {@link
 * #run}, {@link #runAvailable}, {@link #start} and {@link #compile} call first. Only one of those
 * four may be called, once.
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

  /**
   * Sets the folder, or the {@code catalog.schema}, of the tables that give no {@code path} or
   * {@code tableName}.
   */
  public Pipeline tables(String home) {
    editable().setTablesHome(requireNonNull(home, "home"));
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

  /**
   * Names a Delta table that the pipeline owns. Flows can write to it and read it. Needs {@code
   * flink-sink-delta}.
   */
  public void streamingTable(String name) {
    streamingTable(name, Map.of());
  }

  /** Does the same, with the options of a {@code delta} sink. */
  public void streamingTable(String name, Map<String, String> options) {
    editable()
        .tables()
        .add(new Dataset.Table(requireNonNull(name, "name"), new HashMap<>(options), false));
  }

  /**
   * Names a Delta table that is kept equal to SQL over the pipeline's tables and views. Needs a
   * table planner.
   */
  public Flow<Row> materializedView(String name, String sql) {
    return materializedView(name, Map.of(), sql);
  }

  /** Does the same, with the options of a {@code delta} sink. */
  public Flow<Row> materializedView(String name, Map<String, String> options, String sql) {
    editable()
        .tables()
        .add(new Dataset.Table(requireNonNull(name, "name"), new HashMap<>(options), true));
    return add(
        name,
        name,
        new FlowInput.Text<>(
            requireNonNull(sql, "sql"), query -> ViewQueries.plan(query, definition)),
        true);
  }

  /**
   * Returns all that is committed to one of the pipeline's tables, with progress of its own. A
   * table whose rows change gives its changes. To read {@link Row} or {@link RowData}, declare the
   * flows into the table first.
   */
  public <T> DataStream<T> readStream(String table, Class<T> type) {
    return readStream(table, type, WatermarkStrategy.noWatermarks());
  }

  /** Does the same, with watermarks that wait for each commit's last file. */
  @SuppressWarnings("unchecked") // T is the class that was tested for.
  public <T> DataStream<T> readStream(
      String table, Class<T> type, WatermarkStrategy<T> watermarks) {
    requireNonNull(table, "table");
    TypeInformation<?> elements =
        type == Row.class
            ? new ColumnsInfo(Resolver.columnsOf(editable(), table))
            : type == RowData.class
                ? Tables.typeOf(Resolver.columnsOf(editable(), table))
                : TypeInformation.of(type);
    return new TableRead<>(table, (TypeInformation<T>) elements).open(editable().env(), watermarks);
  }

  /** Names a stream that several flows share, or that a query reads, and returns it. */
  public <T> DataStream<T> view(String name, DataStream<T> stream) {
    editable()
        .views()
        .add(new Dataset.View(requireNonNull(name, "name"), requireNonNull(stream, "stream")));
    return stream;
  }

  /**
   * Appends a stream to the sink or table named {@code target}. The flow's name keys its progress.
   */
  public <T> Flow<T> appendFlow(String name, String target, DataStream<T> stream) {
    return add(name, target, rows(stream), false);
  }

  /** Appends the result of a query that only inserts. Needs a table planner. */
  public Flow<RowData> appendFlow(String name, String target, Table query) {
    return add(name, target, TableFlows.appends(query), false);
  }

  /**
   * Appends the result of SQL over the pipeline's views and tables. It must only insert. Needs a
   * table planner.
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
   * Sends the changes of SQL over the pipeline's views and tables to a sink that can take updates.
   * Needs a table planner.
   */
  public Flow<Row> updateFlow(String name, String target, String sql) {
    return add(
        name, target, new FlowInput.Text<>(requireNonNull(sql, "sql"), TableFlows::updates), true);
  }

  /**
   * Applies a feed of changes, which may come in any order, to a table or to a sink that can take
   * updates.
   */
  public <T> CdcFlow<T> autoCdcFlow(String name, String target, DataStream<T> changes) {
    var flow = new FlowDefinition<>(name, target, rows(changes), true);
    var rules = new CdcRules<T>();
    flow.setCdc(rules);
    editable().add(flow);
    return new CdcFlow<>(definition, new Flow<>(definition, flow), rules);
  }

  /**
   * Makes the run that follows start these tables, flows and views anew. A table is emptied and
   * rebuilt, with the tables downstream of it. A flow into a sink appends its rows again; nothing
   * is deleted from a sink.
   */
  public Pipeline fullRefresh(String... names) {
    editable().refreshed().addAll(List.of(names));
    return this;
  }

  /** Refreshes all but the tables that forbid it, as {@link #fullRefresh} does. */
  public Pipeline fullRefreshAll() {
    return fullRefresh(Definition.ALL);
  }

  /** Declares that these flows or views were removed on purpose, and drops what state they had. */
  public Pipeline removed(String... names) {
    editable().removed().addAll(List.of(names));
    return this;
  }

  /**
   * Sends the event log to a sink too, as {@link PipelineEvent}s. Each flow gets a flow {@code
   * <name>.<sink>} for that.
   */
  public Pipeline sendEventLogTo(String sink) {
    editable().setEventSink(requireNonNull(sink, "sink"));
    return this;
  }

  /**
   * Reads the last 100 runs from the event log in storage, oldest first. It needs no declarations
   * but the storage.
   */
  public List<RunSummary> eventLog() throws IOException {
    return Launch.pastRuns(definition);
  }

  /**
   * Checks the declarations, without touching storage or any sink.
   *
   * @throws PipelineException with every problem
   */
  public void validate() {
    Validator.validate(definition);
  }

  /** Returns the sources, views, flows, tables and sinks as text. No option values appear in it. */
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
    Launch launch = Launch.resume(compileOnce(), false);
    var run = new PipelineRun(launch, launch.hasWork() ? definition.env().executeAsync() : null);
    if (launch.isTriggered()) {
      Thread.startVirtualThread(run::stopOrCancelWhenCaughtUp);
    }
    return run;
  }

  /**
   * Resumes from storage and runs the job. Blocks until it ends, unless it is submitted detached.
   *
   * @throws PipelineException if the pipeline is invalid, or failed in a way no restart can cure
   */
  public RunSummary run() throws Exception {
    return run(Launch.resume(compileOnce(), false));
  }

  /**
   * Processes what the sources hold now, through every table, commits it and returns. The next run
   * goes on from there. This call stops the job, so it blocks even if that is submitted detached.
   *
   * @throws PipelineException as {@link #run} does, and for a source whose present end is unknown
   */
  public RunSummary runAvailable() throws Exception {
    return run(Launch.resume(compileOnce(), true));
  }

  private RunSummary run(Launch launch) throws Exception {
    return BlockingRun.execute(definition.env(), launch);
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
