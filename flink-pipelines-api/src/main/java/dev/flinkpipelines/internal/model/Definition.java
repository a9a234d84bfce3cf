package dev.flinkpipelines.internal.model;

import dev.flinkpipelines.internal.flink.Unattached;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/** All that the user has declared, unchecked. */
public final class Definition {
  /** Stands for every flow in a refresh request. */
  public static final String ALL = "*";

  private final String name;
  private final StreamExecutionEnvironment env;
  private final Formats formats = new Formats();
  private final List<Dataset.Sink> sinks = new ArrayList<>();
  private final List<Dataset.View> views = new ArrayList<>();
  private final List<Dataset.Table> tables = new ArrayList<>();
  private final List<FlowDefinition<?>> flows = new ArrayList<>();
  private final Set<String> refreshed = new TreeSet<>();
  private final Set<String> removed = new TreeSet<>();
  private @Nullable String storage;
  private @Nullable String eventSink;
  private @Nullable String tablesHome;
  private boolean closed;

  public Definition(String name, StreamExecutionEnvironment env) {
    this.name = name;
    this.env = env;
  }

  public String name() {
    return name;
  }

  public StreamExecutionEnvironment env() {
    return env;
  }

  public Formats formats() {
    return formats;
  }

  public List<Dataset.Sink> sinks() {
    return sinks;
  }

  public List<Dataset.View> views() {
    return views;
  }

  public List<Dataset.Table> tables() {
    return tables;
  }

  public Optional<Dataset.Table> table(String tableName) {
    return tables.stream().filter(table -> table.name().equals(tableName)).findFirst();
  }

  /** Returns the flows that have a sink or table as their target. */
  public List<FlowDefinition<?>> writers(String target) {
    return flows().stream().filter(flow -> flow.target().equals(target)).toList();
  }

  public void setTablesHome(String home) {
    tablesHome = home.strip();
  }

  /** Returns the folder or schema of the tables that name no place of their own. */
  public Optional<String> tablesHome() {
    return Optional.ofNullable(tablesHome);
  }

  public void add(FlowDefinition<?> flow) {
    if (flows.isEmpty()) {
      env.addOperator(new Unattached(name));
    }
    flows.add(flow);
    eventSink().ifPresent(flow::setEventSink);
  }

  public void setEventSink(String sink) {
    eventSink = sink;
    flows.forEach(flow -> flow.setEventSink(sink));
  }

  /** Returns the sink that gets the event log. */
  public Optional<String> eventSink() {
    return Optional.ofNullable(eventSink);
  }

  /** Refuses a declaration that would come too late to have any effect. */
  public void requireOpen() {
    if (closed) {
      throw new IllegalStateException(
          "Pipeline '%s' has already been run, started or compiled. Declare everything before that, and make that call once."
              .formatted(name));
    }
  }

  /** Ends the declarations, as the flows are about to be attached. */
  public void close() {
    closed = true;
    // The run changes Flink's checkpoint folder, from which the default derives.
    storage = storage().orElse(null);
    env.getTransformations()
        .removeIf(step -> step instanceof Unattached && step.getName().equals(name));
  }

  /** Returns the user's flows, each followed by those derived from it. */
  public List<FlowDefinition<?>> flows() {
    return flows.stream().flatMap(flow -> flow.family().stream()).toList();
  }

  public Set<String> refreshed() {
    return refreshed;
  }

  public Set<String> removed() {
    return removed;
  }

  public void setStorage(String uri) {
    storage = uri.strip();
  }

  /** Returns the storage folder, given or derived. A path with no scheme is on the default one. */
  public Optional<String> storage() {
    return Optional.ofNullable(storage)
        .or(() ->
            env.getConfiguration()
                .getOptional(CheckpointingOptions.CHECKPOINTS_DIRECTORY)
                .map(folder -> folder + "/" + name));
  }
}
