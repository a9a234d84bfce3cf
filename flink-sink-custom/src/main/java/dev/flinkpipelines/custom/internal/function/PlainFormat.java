package dev.flinkpipelines.custom.internal.function;

import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.TypedFormat;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.util.function.SerializableSupplier;

/** A format that is one Flink operator or sink for each flow. */
public record PlainFormat<T>(
    String name,
    Class<T> elementType,
    boolean takesUpdates,
    boolean reportsCommits,
    SerializableSupplier<List<ConfigOption<?>>> declaredOptions,
    Ending<T> ending)
    implements TypedFormat<T> {

  /** Adds the operator or sink, with a name and a uid. */
  public interface Ending<T> extends Serializable {
    Transformation<?> attach(FlowContext<T> flow, DataStream<T> rows);
  }

  public static <T> Transformation<?> end(
      FlowContext<T> flow, DataStream<T> rows, OneInputStreamOperator<T, Void> operator) {
    String role = flow.format().name();
    return rows.transform(flow.operatorName(role), Types.VOID, operator)
        .uid(flow.uid(role))
        .getTransformation();
  }

  @Override
  public List<ConfigOption<?>> options() {
    return declaredOptions.get();
  }

  @Override
  public void checkOptions(SinkOptions given, Consumer<String> problems) {
    given.requirePositive(declaredOptions.get(), problems);
  }

  /** The user's code gets the rows as they are, kinds and all. */
  @Override
  public Optional<String> refusesUpdates(FlowContext<?> flow) {
    return takesUpdates ? Optional.empty() : TypedFormat.super.refusesUpdates(flow);
  }

  @Override
  public <E> Transformation<?> attach(FlowContext<E> flow, DataStream<E> rows) {
    Transformation<?> attached = ending.attach(typed(flow), typed(rows));
    Transformations.follow(attached, rows.getTransformation());
    return attached;
  }
}
