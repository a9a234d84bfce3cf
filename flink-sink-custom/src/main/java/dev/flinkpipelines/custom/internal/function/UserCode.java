package dev.flinkpipelines.custom.internal.function;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.internal.runtime.Retries;
import java.util.concurrent.Callable;
import org.apache.flink.util.function.RunnableWithException;

/** Judges what the user's code throws. */
public final class UserCode {
  private UserCode() {}

  /** A bug would meet the same row after a restart, so it fails the job. */
  public static <R> R call(Callable<R> code) throws Exception {
    try {
      return code.call();
    } catch (Exception | LinkageError e) {
      if (Retries.isBug(e)) {
        throw new PipelineException("its code threw " + e + ".", e);
      }
      throw e;
    }
  }

  public static void run(RunnableWithException code) throws Exception {
    call(() -> {
      code.run();
      return code;
    });
  }

  /** Runs code that is given one row, and so can reject it. */
  public static void runOnRow(RunnableWithException code) throws Exception {
    try {
      run(code);
    } catch (PipelineException e) {
      throw e.getCause() instanceof RejectedRowException rejection ? rejection : e;
    }
  }
}
