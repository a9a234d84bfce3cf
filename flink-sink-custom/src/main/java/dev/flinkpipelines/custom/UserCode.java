package dev.flinkpipelines.custom;

import dev.flinkpipelines.failure.PipelineException;
import java.util.concurrent.Callable;
import org.apache.flink.util.function.RunnableWithException;

/** Judges what the user's code throws. */
final class UserCode {
  private UserCode() {}

  /**
   * A bug would meet the same row after a restart, so it fails the job. Anything else restarts it.
   */
  static <R> R call(Callable<R> code) throws Exception {
    try {
      return code.call();
    } catch (NullPointerException
        | ClassCastException
        | IllegalArgumentException
        | IndexOutOfBoundsException
        | ArithmeticException
        | UnsupportedOperationException
        | LinkageError bug) {
      throw new PipelineException("its code threw " + bug + ".", bug);
    }
  }

  static void run(RunnableWithException code) throws Exception {
    call(() -> {
      code.run();
      return code;
    });
  }
}
