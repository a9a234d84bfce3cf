package dev.flinkpipelines.custom;

import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.TypedFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.util.function.SerializableFunction;
import org.apache.flink.util.function.SerializableSupplier;

/** A format that is one Flink sink for each flow. */
record PlainFormat<T>(
    String name,
    Class<T> elementType,
    boolean keepsOrder,
    SerializableSupplier<List<ConfigOption<?>>> limits,
    SerializableFunction<FlowContext<T>, Sink<T>> sinks)
    implements TypedFormat<T> {
  @Override
  public List<ConfigOption<?>> options() {
    return limits.get();
  }

  @Override
  public void checkOptions(SinkOptions given, Consumer<String> problems) {
    given.requirePositive(limits.get(), problems);
  }

  /** The user's code gets the rows as they are, kinds and all. */
  @Override
  public Optional<String> refusesUpdates(FlowContext<?> flow) {
    return keepsOrder ? Optional.empty() : TypedFormat.super.refusesUpdates(flow);
  }

  @Override
  public <E> Transformation<?> attach(FlowContext<E> flow, DataStream<E> rows) {
    Sink<T> sink = sinks.apply(typed(flow));
    DataStreamSink<T> attached =
        typed(rows)
            .sinkTo(sink)
            .name(flow.operatorName(name))
            .uid(sink instanceof SupportsCommitter ? flow.sinkUid(name) : flow.uid(name));
    FlowContext.follow(attached.getTransformation(), rows.getTransformation());
    return attached.getTransformation();
  }
}
