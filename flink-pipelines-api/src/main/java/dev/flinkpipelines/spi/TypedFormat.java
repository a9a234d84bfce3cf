package dev.flinkpipelines.spi;

import java.lang.invoke.MethodType;
import java.util.function.Consumer;
import org.apache.flink.streaming.api.datastream.DataStream;

/** A format whose code takes elements of one class, as they are. */
public interface TypedFormat<T> extends SinkFormat {
  Class<T> elementType();

  @Override
  default void checkFlow(FlowContext<?> flow, Consumer<String> problems) {
    Class<?> given = flow.type().getTypeClass();
    if (!MethodType.methodType(elementType()).wrap().returnType().isAssignableFrom(given)) {
      problems.accept(
          "the sink takes %s, but the flow's elements are %s."
              .formatted(elementType().getName(), given.getName()));
    }
  }

  /** Returns a flow that {@link #checkFlow} has passed, at this format's type. */
  @SuppressWarnings("unchecked")
  default FlowContext<T> typed(FlowContext<?> flow) {
    return (FlowContext<T>) flow;
  }

  /** Returns the stream of a flow that {@link #checkFlow} has passed, at this format's type. */
  @SuppressWarnings("unchecked")
  default DataStream<T> typed(DataStream<?> rows) {
    return (DataStream<T>) rows;
  }
}
