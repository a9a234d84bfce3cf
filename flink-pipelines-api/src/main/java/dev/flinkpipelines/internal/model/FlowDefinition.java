package dev.flinkpipelines.internal.model;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.PipelineEvent;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.element.ColumnsInfo;
import dev.flinkpipelines.row.QuarantinedRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.jspecify.annotations.Nullable;

/** A flow as the user has declared it. */
public final class FlowDefinition<T> implements Node {
  private final String name;
  private final String target;

  private final boolean updates;
  private final boolean isText;
  private final List<Expectation> expectations = new ArrayList<>();

  private FlowInput<T> input;
  private @Nullable String rejectsSink;
  private @Nullable String eventSink;
  private String id;
  private @Nullable Integer parallelism;
  private @Nullable String formerSink;
  private boolean startsFromNow;
  private boolean dropsPendingCommits;
  private @Nullable CdcRules<T> cdc;

  public FlowDefinition(String name, String target, FlowInput<T> input, boolean updates) {
    this.name = requireNonNull(name, "name");
    this.id = name;
    this.target = requireNonNull(target, "target");
    this.input = input;
    this.isText = input instanceof FlowInput.Text;
    this.updates = updates;
  }

  @Override
  public String label() {
    return "flow '" + name + "'";
  }

  public String name() {
    return name;
  }

  public String target() {
    return target;
  }

  public FlowInput<T> input() {
    return input;
  }

  /** Returns whether the flow was declared with a query as text, resolved or not. */
  public boolean isText() {
    return isText;
  }

  /** Replaces a query's text with its planned stream. */
  public void resolve(FlowInput<T> resolved) {
    input = resolved;
  }

  /** Returns the type of the rows, which is not known of a query that has not been resolved. */
  public Optional<TypeInformation<T>> type() {
    return switch (input) {
      case FlowInput.Rows<T> rows -> Optional.of(rows.stream().getType());
      case FlowInput.Diverted<T>(TypeInformation<T> type) -> Optional.of(type);
      case FlowInput.Text<T> _, FlowInput.Refused<T> _ -> Optional.empty();
    };
  }

  /** Returns the type of the rows that its target gets, unless that cannot be told. */
  public Optional<TypeInformation<?>> writtenType() {
    return cdc == null
        ? type().map(own -> own)
        : cdcColumns().map(columns -> new ColumnsInfo(columns.target()));
  }

  /** Returns the rules of an AUTO CDC flow. */
  public Optional<CdcRules<T>> cdc() {
    return Optional.ofNullable(cdc);
  }

  public void setCdc(CdcRules<T> rules) {
    cdc = rules;
  }

  /**
   * Returns the columns of an AUTO CDC flow, unless its rules have problems for validation to
   * report.
   */
  public Optional<CdcColumns> cdcColumns() {
    try {
      return cdc().flatMap(rules -> type().map(elements -> CdcColumns.of(rules, elements)));
    } catch (PipelineException _) {
      return Optional.empty();
    }
  }

  public boolean updates() {
    return view().map(ViewShape::updates).orElse(updates);
  }

  /**
   * Returns the shape of the materialized view that this flow keeps, once its query is resolved.
   */
  public Optional<ViewShape> view() {
    return input instanceof FlowInput.Rows<T> rows && rows.query() instanceof ViewShape shape
        ? Optional.of(shape)
        : Optional.empty();
  }

  public List<Expectation> expectations() {
    return expectations;
  }

  public Optional<String> rejectsSink() {
    return Optional.ofNullable(rejectsSink);
  }

  public void setRejectsSink(String sink) {
    rejectsSink = sink;
  }

  /** Returns whether it carries another flow's quarantined rows or events. */
  public boolean isDerived() {
    return input instanceof FlowInput.Diverted;
  }

  /**
   * Returns a flow {@code <name>.<sink>} for each sink that this one sends rows to in quarantine.
   */
  public List<FlowDefinition<QuarantinedRow>> quarantines() {
    return Stream.concat(expectations.stream().map(Expectation::quarantine), Stream.of(rejectsSink))
        .filter(Objects::nonNull)
        .distinct()
        .map(sink -> derive(sink, QuarantinedRow.class))
        .toList();
  }

  void setEventSink(String sink) {
    eventSink = sink;
  }

  /**
   * Returns the flow {@code <name>.<sink>} that carries this one's events, if they go to a sink.
   */
  public Optional<FlowDefinition<PipelineEvent>> events() {
    return Optional.ofNullable(eventSink).map(sink -> derive(sink, PipelineEvent.class));
  }

  public boolean carriesEvents() {
    return input instanceof FlowInput.Diverted<T>(TypeInformation<T> type)
        && type.getTypeClass() == PipelineEvent.class;
  }

  private <R> FlowDefinition<R> derive(String sink, Class<R> rows) {
    var derived =
        new FlowDefinition<>(
            name + "." + sink, sink, new FlowInput.Diverted<>(TypeInformation.of(rows)), false);
    derived.setId(id + "." + sink);
    derived.dropsPendingCommits = dropsPendingCommits;
    return derived;
  }

  public List<FlowDefinition<?>> derived() {
    return Stream.<FlowDefinition<?>>concat(quarantines().stream(), events().stream()).toList();
  }

  /** Returns this flow and those derived from it. They start, finish and are refreshed together. */
  public List<FlowDefinition<?>> family() {
    return Stream.<FlowDefinition<?>>concat(Stream.of(this), derived().stream()).toList();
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

  public boolean dropsPendingCommits() {
    return dropsPendingCommits;
  }

  public void setDropsPendingCommits() {
    dropsPendingCommits = true;
  }
}
