package dev.flinkpipelines.graph;

import java.util.Optional;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.jspecify.annotations.Nullable;

/** A flow as the user has declared it. */
public final class FlowDefinition<T> {
  private final String name;
  private final String target;
  private final DataStream<T> stream;
  private String id;
  private @Nullable Integer parallelism;
  private @Nullable String formerSink;
  private boolean startsFromNow;

  public FlowDefinition(String name, String target, DataStream<T> stream) {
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

  public DataStream<T> stream() {
    return stream;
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
