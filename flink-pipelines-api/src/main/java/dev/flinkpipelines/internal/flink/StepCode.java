package dev.flinkpipelines.internal.flink;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.lang.invoke.SerializedLambda;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.functions.Function;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.transformations.AbstractBroadcastStateTransformation;
import org.apache.flink.streaming.api.transformations.LegacySourceTransformation;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.ReduceTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.streaming.api.transformations.TimestampsAndWatermarksTransformation;
import org.apache.flink.streaming.api.transformations.TwoInputTransformation;

/** Finds the code that a step runs, by the names under which it shows in a stack trace. */
public final class StepCode {
  private static final List<Class<?>> CALLED_BY_FLINK =
      List.of(
          Function.class,
          DeserializationSchema.class,
          StreamOperator.class,
          TimestampAssigner.class);

  private StepCode() {}

  /** Returns names of classes, and for a lambda {@code Class#method}. */
  public static Set<String> of(Transformation<?> step) {
    Set<String> names = new HashSet<>();
    List<Object> parts =
        switch (step) {
          case OneInputTransformation<?, ?> one ->
              Arrays.asList(one.getOperatorFactory(), one.getStateKeySelector());
          case TwoInputTransformation<?, ?, ?> two ->
              Arrays.asList(
                  two.getOperatorFactory(), two.getStateKeySelector1(), two.getStateKeySelector2());
          case SourceTransformation<?, ?, ?> source ->
              Arrays.asList(source.getSource(), source.getWatermarkStrategy());
          case LegacySourceTransformation<?> source -> List.of(source.getOperatorFactory());
          case ReduceTransformation<?, ?> reduce ->
              List.of(reduce.getReducer(), reduce.getKeySelector());
          case AbstractBroadcastStateTransformation<?, ?, ?> broadcast ->
              List.of(Fields.read(broadcast, "userFunction"));
          case TimestampsAndWatermarksTransformation<?> times ->
              List.of(times.getWatermarkStrategy());
          default -> List.of();
        };
    // Serialization reaches all that a step holds, and opens up its lambdas.
    try (var walk =
        new ObjectOutputStream(OutputStream.nullOutputStream()) {
          {
            enableReplaceObject(true);
          }

          @Override
          protected Object replaceObject(Object part) {
            collect(part, names);
            return part;
          }
        }) {
      walk.writeObject(parts);
    } catch (IOException _) {
      // Flink reports a step that cannot travel.
    }
    return names;
  }

  private static void collect(Object part, Set<String> names) {
    if (part instanceof SerializedLambda lambda) {
      names.add(lambda.getImplClass().replace('/', '.') + "#" + lambda.getImplMethodName());
    } else if (part.getClass()
        .getName()
        .startsWith("org.apache.flink.table.runtime.generated.Generated")) {
      names.add((String) Fields.read(part, "className"));
    } else if (CALLED_BY_FLINK.stream().anyMatch(type -> type.isInstance(part))) {
      Stream.<Class<?>>iterate(part.getClass(), Objects::nonNull, Class::getSuperclass)
          .map(Class::getName)
          .filter(name ->
              !name.startsWith("org.apache.flink.") || part instanceof DeserializationSchema)
          .forEach(names::add);
    }
  }
}
