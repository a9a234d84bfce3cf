package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.spi.FlowContext;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;

/**
 * The parts of a stream that an operator can each follow subtask by subtask. Between operators that
 * differ in parallelism Flink deals rows out in turn, and a key's changes overtake each other.
 */
final class Branches {
  private Branches() {}

  /**
   * Returns the stream whole, unless its order matters and it is a union of unequal parallelism.
   */
  static <T> List<DataStream<T>> of(FlowContext<T> flow, DataStream<T> stream) {
    if (!isOrdered(flow)) {
      return List.of(stream);
    }
    List<DataStream<T>> inputs =
        inputs(stream.getTransformation(), flow.updates())
            .map(input -> new DataStream<>(stream.getExecutionEnvironment(), input))
            .toList();
    DataStream<T> whole = union(inputs);
    return producers(whole).map(Transformation::getParallelism).distinct().count() > 1
        ? inputs
        : List.of(whole);
  }

  static <T> DataStream<T> union(List<? extends DataStream<T>> branches) {
    return branches.stream()
        .<DataStream<T>>map(branch -> branch)
        .reduce(DataStream::union)
        .orElseThrow();
  }

  /** Returns the operator whose parallelism the next must have, if there is one. */
  static Optional<Transformation<?>> leader(FlowContext<?> flow, DataStream<?> branch) {
    return Transformations.isUnion(branch.getTransformation()) && !isOrdered(flow)
        ? Optional.empty()
        : producers(branch).findFirst();
  }

  private static boolean isOrdered(FlowContext<?> flow) {
    return flow.updates() || flow.format().routing(flow).isKeyed();
  }

  /** Returns the operators that feed a stream without a shuffle. */
  private static Stream<Transformation<?>> producers(DataStream<?> stream) {
    return inputs(stream.getTransformation(), false)
        .filter(input -> !Transformations.isShuffle(input))
        .map(input -> Transformations.isSideOutput(input) ? input.getInputs().getFirst() : input);
  }

  /**
   * Looks through unions and, for a changelog, through a last shuffle that would only mix it up.
   */
  @SuppressWarnings("unchecked") // Neither changes the type.
  private static <T> Stream<Transformation<T>> inputs(Transformation<T> stream, boolean updates) {

    return Transformations.isUnion(stream) || (updates && Transformations.dealsRowsOut(stream))
        ? stream.getInputs().stream().flatMap(input -> inputs((Transformation<T>) input, updates))
        : Stream.of(stream);
  }
}
