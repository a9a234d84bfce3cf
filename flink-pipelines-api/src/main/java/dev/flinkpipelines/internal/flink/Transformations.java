package dev.flinkpipelines.internal.flink;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.transformations.KeyedMultipleInputTransformation;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;
import org.apache.flink.streaming.api.transformations.SideOutputTransformation;
import org.apache.flink.streaming.api.transformations.SinkTransformation;
import org.apache.flink.streaming.api.transformations.TwoInputTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.streaming.runtime.partitioner.RebalancePartitioner;
import org.apache.flink.streaming.runtime.partitioner.RescalePartitioner;
import org.apache.flink.streaming.runtime.partitioner.ShufflePartitioner;
import org.apache.flink.table.types.DataTypeQueryable;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.OutputTag;

/** Reads and shapes the graph from which Flink builds a job. */
public final class Transformations {
  private Transformations() {}

  /** Returns whether a step runs code, unlike a shuffle, a union or a side output. */
  public static boolean isOperator(Transformation<?> step) {
    return step instanceof PhysicalTransformation;
  }

  public static boolean isShuffle(Transformation<?> step) {
    return step instanceof PartitionTransformation;
  }

  public static boolean isUnion(Transformation<?> step) {
    return step instanceof UnionTransformation;
  }

  public static boolean isSideOutput(Transformation<?> step) {
    return step instanceof SideOutputTransformation;
  }

  /** Returns whether a step is a shuffle that takes no notice of the rows' values. */
  public static boolean dealsRowsOut(Transformation<?> step) {
    return step instanceof PartitionTransformation<?> shuffle
        && (shuffle.getPartitioner() instanceof RebalancePartitioner
            || shuffle.getPartitioner() instanceof RescalePartitioner
            || shuffle.getPartitioner() instanceof ShufflePartitioner);
  }

  /** Returns whether an operator has keyed state, as all of a query's is. */
  public static boolean isKeyed(Transformation<?> operator) {
    return switch (operator) {
      case OneInputTransformation<?, ?> one -> one.getStateKeySelector() != null;
      case TwoInputTransformation<?, ?, ?> two -> two.getStateKeySelector1() != null;
      default -> operator instanceof KeyedMultipleInputTransformation;
    };
  }

  /** Returns the columns of a stream that has a type of the Table API. */
  public static Optional<RowType> columnsOf(Transformation<?> stream) {
    return stream.getOutputType() instanceof DataTypeQueryable typed
            && typed.getDataType().getLogicalType() instanceof RowType row
        ? Optional.of(row)
        : Optional.empty();
  }

  /** Returns a step and all before it. Flink's own list ends at a step that has a broadcast. */
  public static Set<Transformation<?>> upTo(Transformation<?> last) {
    return upTo(List.of(last));
  }

  /** Does the same for several. */
  public static Set<Transformation<?>> upTo(List<Transformation<?>> ends) {
    Set<Transformation<?>> steps = new LinkedHashSet<>();
    Deque<Transformation<?>> open = new ArrayDeque<>(ends);
    while (!open.isEmpty()) {
      Transformation<?> step = open.remove();
      if (steps.add(step)) {
        open.addAll(step.getInputs());
      }
    }
    return steps;
  }

  /** Returns a step's operator, if it has one input and is of this type. */
  public static <O> Optional<O> operatorOf(Transformation<?> step, Class<O> type) {
    return step instanceof OneInputTransformation<?, ?> one
            && one.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
            && type.isInstance(factory.getOperator())
        ? Optional.of(type.cast(factory.getOperator()))
        : Optional.empty();
  }

  public static <E> Transformation<E> sideOutput(Transformation<?> step, OutputTag<E> tag) {
    return new SideOutputTransformation<>(step, tag);
  }

  /** Returns the sink that a step is, in the form that {@code sinkTo} returns. */
  public static Optional<DataStreamSink<?>> asSink(Transformation<?> step) {
    if (!(step instanceof SinkTransformation<?, ?> sink)) {
      return Optional.empty();
    }
    return Optional.of(wrap(sink));
  }

  private static <E> DataStreamSink<E> wrap(PhysicalTransformation<E> sink) {
    return new DataStreamSink<>(sink) {};
  }

  /**
   * Puts an operator that keeps the type between a step and those among some others that read it.
   */
  @SuppressWarnings("unchecked") // The caller knows the step's type.
  public static <E> void insertAfter(
      Transformation<?> step,
      String name,
      OneInputStreamOperator<E, E> operator,
      List<Transformation<?>> others) {
    var input = (Transformation<E>) step;
    var added =
        new OneInputTransformation<>(
            input, name, operator, input.getOutputType(), input.getParallelism());
    for (Transformation<?> other : others) {
      for (String field :
          other instanceof TwoInputTransformation
              ? List.of("input1", "input2")
              : List.of(isUnion(other) ? "inputs" : "input")) {
        if (other.getInputs().contains(step) && isUnion(other)) {
          Fields.write(
              other,
              field,
              other.getInputs().stream().map(own -> own.equals(step) ? added : own).toList());
        } else if (other.getInputs().contains(step) && Fields.read(other, field).equals(step)) {
          Fields.write(other, field, added);
        }
      }
    }
  }

  /** Gives an operator the parallelism of its input, so that Flink chains the two. */
  public static void follow(Transformation<?> operator, Transformation<?> input) {
    operator.setParallelism(input.getParallelism(), input.isParallelismConfigured());
  }

  /** Gives an operator keyed state, although its input is no keyed stream. */
  @SuppressWarnings("unchecked") // The operator takes and gives one type.
  public static <E, K> void keyState(
      SingleOutputStreamOperator<E> operator, KeySelector<E, K> key, TypeInformation<K> type) {
    var keyed = (OneInputTransformation<E, E>) operator.getTransformation();
    keyed.setStateKeySelector(key);
    keyed.setStateKeyType(type);
  }

  /** Keeps barriers from overtaking the elements of a shuffle, even with unaligned checkpoints. */
  public static <E> DataStream<E> keepAligned(DataStream<E> shuffled) {
    keepAligned(shuffled.getTransformation());
    return shuffled;
  }

  /** Does the same for a step, if it is a shuffle. */
  public static void keepAligned(Transformation<?> step) {
    if (step instanceof PartitionTransformation<?> shuffle) {
      shuffle.getPartitioner().disableUnalignedCheckpoints();
    }
  }
}
