package dev.flinkpipelines.graph;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.row.QuarantinedRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.jspecify.annotations.Nullable;

/** A flow as the user has declared it. */
public final class FlowDefinition<T> {
  private final String name;
  private final String target;
  private final Supplier<TypeInformation<T>> type;
  private final @Nullable DataStream<T> stream;
  private final boolean updates;
  private final List<Expectation<T>> expectations = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();
  private @Nullable QueryKeys query;
  private @Nullable String rejectsSink;
  private String id;
  private @Nullable Integer parallelism;
  private @Nullable String formerSink;
  private boolean startsFromNow;

  public FlowDefinition(String name, String target, DataStream<T> stream, boolean updates) {
    this(
        requireNonNull(name, "name"),
        requireNonNull(target, "target"),
        requireNonNull(stream, "stream")::getType,
        stream,
        updates);
  }

  private FlowDefinition(
      String name,
      String target,
      Supplier<TypeInformation<T>> type,
      @Nullable DataStream<T> stream,
      boolean updates) {
    this.type = type;
    this.updates = updates;
    this.name = name;
    this.id = name;
    this.target = target;
    this.stream = stream;
  }

  public String name() {
    return name;
  }

  public String target() {
    return target;
  }

  public TypeInformation<T> type() {
    return type.get();
  }

  public boolean updates() {
    return updates;
  }

  public List<Expectation<T>> expectations() {
    return expectations;
  }

  /** Returns null unless the stream is the changelog of a query that the flow was given. */
  @Nullable QueryKeys query() {
    return query;
  }

  void setQuery(QueryKeys query) {
    this.query = query;
  }

  Optional<String> rejectsSink() {
    return Optional.ofNullable(rejectsSink);
  }

  public void setRejectsSink(String sink) {
    rejectsSink = sink;
  }

  List<String> problems() {
    return problems;
  }

  void addProblem(String problem) {
    problems.add(problem);
  }

  /** Returns the user's stream, which a quarantine does not have. */
  public DataStream<T> stream() {
    return requireNonNull(stream);
  }

  public boolean isQuarantine() {
    return stream == null;
  }

  /**
   * Returns a flow {@code <name>.<sink>} for each sink that this one sends rows to in quarantine.
   */
  public List<FlowDefinition<QuarantinedRow>> quarantines() {
    return Stream.concat(expectations.stream().map(Expectation::quarantine), Stream.of(rejectsSink))
        .filter(Objects::nonNull)
        .distinct()
        .map(sink -> {
          var quarantine =
              new FlowDefinition<>(
                  name + "." + sink,
                  sink,
                  () -> TypeInformation.of(QuarantinedRow.class),
                  null,
                  false);
          quarantine.setId(id + "." + sink);
          return quarantine;
        })
        .toList();
  }

  /** Returns this flow and its quarantines. They start, finish and are refreshed together. */
  public List<FlowDefinition<?>> family() {
    return Stream.<FlowDefinition<?>>concat(Stream.of(this), quarantines().stream()).toList();
  }

  /** Returns the name that keys the flow's state and storage. */
  public String id() {
    return id;
  }

  public Scope scope() {
    return new Scope(Scope.Kind.FLOW, id);
  }

  public Optional<Integer> parallelism() {
    return Optional.ofNullable(parallelism);
  }

  public boolean movedFrom(String sink) {
    return sink.equals(formerSink);
  }

  public boolean startsFromNow() {
    return startsFromNow;
  }

  public void setId(String id) {
    this.id = id;
  }

  public void setParallelism(int parallelism) {
    this.parallelism = parallelism;
  }

  public void setFormerSink(String formerSink) {
    this.formerSink = formerSink;
  }

  public void setStartsFromNow() {
    startsFromNow = true;
  }
}
