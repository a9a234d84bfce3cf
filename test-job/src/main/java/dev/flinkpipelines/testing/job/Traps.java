package dev.flinkpipelines.testing.job;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;

/**
 * Places where a test can hold the job, to aim a fault at one step. The test arms a step by
 * creating a file of its name. The task that gets there renames it to {@code <step>.<pid>} and
 * waits until the test deletes that, or renames it to {@code <step>.fail}.
 */
record Traps(String folder) implements Serializable {
  void pass(String step) throws IOException, InterruptedException {
    var held = new File(folder, step + "." + ProcessHandle.current().pid());
    if (new File(folder, step).renameTo(held)) {
      while (held.exists()) {
        Thread.sleep(5);
      }
      if (new File(folder, step + ".fail").delete()) {
        throw new IOException("Failed on purpose at " + step);
      }
    }
  }
}
