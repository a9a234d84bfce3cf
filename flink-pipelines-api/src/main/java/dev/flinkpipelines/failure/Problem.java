package dev.flinkpipelines.failure;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * One thing that is wrong, and what it concerns. {@link #toString} gives the message.
 *
 * @param flow the flow that cannot write, unless the cause stands by itself
 * @param sink the sink that cannot be written, unless the cause stands by itself
 * @param option the key of the option that {@code cause} goes on from, if the cause does not name
 *     it itself
 * @param cause what is wrong and what to do; it quotes no secret
 */
public record Problem(
    @Nullable String flow, @Nullable String sink, @Nullable String option, String cause)
    implements Serializable {
  /** Returns a problem whose sentence stands by itself. */
  public static Problem of(String cause) {
    return new Problem(null, null, null, cause);
  }

  /** Returns a problem of one option, with a cause such as {@code is required.} */
  public static Problem ofOption(String key, String cause) {
    return new Problem(null, null, key, cause);
  }

  /** Returns this problem as one of a sink and, if one is given, of a flow into it. */
  public Problem in(@Nullable String flowName, String sinkName) {
    return new Problem(flowName, sinkName, option, cause);
  }

  @Override
  public String toString() {
    String subject = flow == null ? "Sink '" : "Flow '" + flow + "' cannot write to sink '";
    return (sink == null ? "" : subject + sink + "': ")
        + (option == null ? "" : "option '" + option + "' ")
        + cause;
  }
}
