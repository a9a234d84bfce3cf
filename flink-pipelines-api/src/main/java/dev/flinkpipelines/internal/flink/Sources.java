package dev.flinkpipelines.internal.flink;

import java.util.Optional;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.operators.InputFormatOperatorFactory;
import org.apache.flink.streaming.api.transformations.LegacySourceTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.streaming.api.transformations.TimestampsAndWatermarksTransformation;
import org.apache.flink.streaming.api.transformations.WithBoundedness;

/** Looks into the sources of a job that is being built, and puts others in their place. */
public final class Sources {
  private Sources() {}

  /** Returns a step's source, unless it is no source or one of the older kind. */
  public static Optional<Source<?, ?, ?>> of(Transformation<?> step) {
    return step instanceof SourceTransformation<?, ?, ?> source
        ? Optional.of(source.getSource())
        : Optional.empty();
  }

  /**
   * An input format, such as the planner's for {@code VALUES}, ends although its source does not
   * say so.
   */
  public static boolean isBounded(Transformation<?> source) {
    if (source instanceof LegacySourceTransformation<?> legacy
        && legacy.getOperatorFactory() instanceof InputFormatOperatorFactory) {
      return true;
    }
    return source instanceof WithBoundedness declared
        && declared.getBoundedness() == Boundedness.BOUNDED;
  }

  public static boolean alignsWatermarks(Transformation<?> step) {
    return step instanceof SourceTransformation<?, ?, ?> source
        && source.getWatermarkStrategy().getAlignmentParameters().isEnabled();
  }

  /** Returns whether a step may send watermarks on a timer. */
  public static boolean makesWatermarks(Transformation<?> step) {
    return step instanceof SourceTransformation<?, ?, ?> source
        ? !source
            .getWatermarkStrategy()
            .getClass()
            .equals(WatermarkStrategy.noWatermarks().getClass())
        : step instanceof TimestampsAndWatermarksTransformation
            || step.getName().startsWith("WatermarkAssigner");
  }

  /**
   * Gives a step another source of the same type. The steps after it cannot be given another input.
   */
  public static void replace(Transformation<?> step, Source<?, ?, ?> source) {
    Fields.write(step, "source", source);
  }
}
