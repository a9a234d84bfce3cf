package dev.flinkpipelines.delta.internal.table.log;

import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.Transaction;
import io.delta.kernel.TransactionCommitResult;
import io.delta.kernel.commit.CommitFailedException;
import io.delta.kernel.data.Row;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.exceptions.KernelException;
import io.delta.kernel.exceptions.TableAlreadyExistsException;
import io.delta.kernel.utils.CloseableIterable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.flink.util.ExceptionUtils;

/**
 * Commits once. Kernel's own retries are off, because they would move a commit onto a version that
 * the caller has not checked.
 */
final class Transactions {
  private Transactions() {}

  /**
   * Builds and commits a transaction.
   *
   * @return empty if another writer took the version
   * @throws IOException if the commit may or may not have landed
   */
  static Optional<TransactionCommitResult> commit(
      Supplier<Transaction> builder, Engine engine, List<Row> actions) throws IOException {
    Transaction transaction;
    try {
      transaction = builder.get();
    } catch (TableAlreadyExistsException e) {
      return Optional.empty();
    } catch (KernelException | IllegalArgumentException | UnsupportedOperationException e) {
      if (ExceptionUtils.findThrowable(e, IOException.class).isPresent()) {
        throw new IOException(e.getMessage(), e);
      }
      throw new PipelineException("Delta Kernel refuses the write: " + e.getMessage(), e);
    }
    try {
      return Optional.of(
          transaction.commit(
              engine, CloseableIterable.inMemoryIterable(KernelInternals.iterate(actions))));
    } catch (RuntimeException e) {
      Optional<CommitFailedException> failure =
          ExceptionUtils.findThrowable(e, CommitFailedException.class);
      if (failure.isEmpty()) {
        throw e;
      } else if (failure.get().isConflict()) {
        return Optional.empty();
      } else if (!failure.get().isRetryable()) {
        throw new PipelineException("the commit was rejected: " + failure.get().getMessage(), e);
      }
      throw new IOException(failure.get().getMessage(), failure.get());
    }
  }
}
