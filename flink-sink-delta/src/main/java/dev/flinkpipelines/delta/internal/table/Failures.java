package dev.flinkpipelines.delta.internal.table;

import dev.flinkpipelines.failure.PipelineException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.Optional;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.SupplierWithException;

/** Tells the storage failures that a restart cannot cure from those that it may. */
public final class Failures {
  private Failures() {}

  public static <R> R explained(SupplierWithException<R, IOException> work) throws IOException {
    try {
      return work.get();
    } catch (IOException | RuntimeException e) {
      throwIfLasting(e);
      throw e;
    }
  }

  public static void throwIfLasting(Exception failure) {
    Optional<Throwable> lasting = ExceptionUtils.findThrowable(failure, Failures::isLasting);
    if (lasting.isPresent()
        && ExceptionUtils.findThrowable(failure, PipelineException.class).isEmpty()) {
      throw new PipelineException(
          "the table's storage cannot be used: "
              + lasting.get()
              + ". Check the path, its permissions and the credentials.",
          failure);
    }
  }

  /** The cloud clients are optional, so their exceptions are known by name. */
  private static boolean isLasting(Throwable failure) {
    return failure
            .getClass()
            .getSimpleName()
            .matches(
                "AccessDeniedException|NotDirectoryException|AccessControlException|UnknownStoreException|ParentNotDirectoryException|KeyProviderException|ConfigurationPropertyNotFoundException")
        || (failure instanceof FileSystemException local
            && String.valueOf(local.getReason()).matches("Not a directory|Read-only file system"));
  }
}
