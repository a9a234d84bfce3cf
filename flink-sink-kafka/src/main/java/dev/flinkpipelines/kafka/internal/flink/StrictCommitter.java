package dev.flinkpipelines.kafka.internal.flink;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.kafka.internal.producer.KafkaErrors;
import dev.flinkpipelines.kafka.internal.producer.KafkaOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.util.ExceptionUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fails the job over a transaction that cannot be committed, where Flink's committer only logs. */
record StrictCommitter(Committer<KafkaCommittable> committer, KafkaErrors errors, CommitMarks marks)
    implements Committer<KafkaCommittable> {
  private static final Logger LOG = LoggerFactory.getLogger(StrictCommitter.class);

  @Override
  public void commit(Collection<CommitRequest<KafkaCommittable>> requests)
      throws IOException, InterruptedException {
    try {
      FlowIdentity.of(errors.flow()).requireNewestCopy();
    } catch (PipelineException e) {
      throw errors.flow().blame(e);
    }
    List<CommitRequest<KafkaCommittable>> open = new ArrayList<>();
    List<KafkaCommittable> committed = new ArrayList<>();
    boolean hasNewOnes = false;
    for (CommitRequest<KafkaCommittable> request : requests) {
      boolean restored = request.getCommittable().getProducer().isEmpty();
      hasNewOnes |= !restored;
      committed.add(request.getCommittable());
      if (restored
          && (marks.has(request.getCommittable()) || isCommitted(request.getCommittable()))) {
        request.signalAlreadyCommitted();
      } else {
        open.add(new Request(request, errors, committed::remove));
      }
    }
    committer.commit(open);
    marks.add(committed, hasNewOnes);
  }

  /**
   * A snapshot lists the transactions that were committed just after it. Since Kafka 4 a commit
   * moves the producer's epoch on, so committing one of them again would look like being fenced.
   *
   * <p>A producer that resumed a transaction may initialize its id again right after the commit,
   * which leaves it empty and one epoch on. Fencing an open transaction takes two: one to abort it
   * and one to initialize.
   */
  private boolean isCommitted(KafkaCommittable transaction) throws InterruptedException {
    Admin admin = Admin.create(errors.settings().toProperties());
    try {
      String id = transaction.getTransactionalId();
      TransactionDescription now = admin.describeTransactions(List.of(id)).description(id).get();
      int epochsOn = now.producerEpoch() - transaction.getEpoch();
      return now.producerId() == transaction.getProducerId()
          && switch (now.state()) {
            case PREPARE_COMMIT, COMPLETE_COMMIT -> epochsOn <= 1;
            case EMPTY -> epochsOn == 1;
            default -> false;
          };
    } catch (ExecutionException e) {
      if (e.getCause() instanceof RetriableException
          || e.getCause() instanceof AuthenticationException) {
        throw errors.explain(e);
      }
      // The broker does not know the id, or is too old to say. The commit will tell.
      return false;
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  @Override
  public void close() throws Exception {
    committer.close();
  }

  private record Request(
      CommitRequest<KafkaCommittable> request,
      KafkaErrors errors,
      Consumer<KafkaCommittable> uncommitted)
      implements CommitRequest<KafkaCommittable> {
    @Override
    public void signalFailedWithKnownReason(Throwable reason) {
      String loss =
          "transaction '%s' cannot be committed, because it expired or was fenced (%s). Unless it was committed earlier, its records are lost."
              .formatted(getCommittable().getTransactionalId(), reason.getClass().getSimpleName());
      if (!errors.settings().options().get(KafkaOptions.ALLOW_TRANSACTION_LOSS)) {
        throw errors
            .flow()
            .fail(
                loss
                    + " Set the sink option 'allowTransactionLoss' to true for one run to go on"
                    + " without them, or together with fullRefresh(...) to send all rows again.",
                reason);
      }
      LOG.error(errors.flow().describe(loss + " Going on, as 'allowTransactionLoss' permits."));
      uncommitted.accept(getCommittable());
      request.signalFailedWithKnownReason(reason);
    }

    /** Flink would restart for ever over a producer id that the broker has forgotten. */
    @Override
    public void signalFailedWithUnknownReason(Throwable reason) {
      Optional<Throwable> gone =
          ExceptionUtils.findThrowable(
              reason,
              cause ->
                  cause instanceof InvalidPidMappingException
                      || cause instanceof InvalidProducerEpochException
                      || cause instanceof InvalidTxnStateException
                      || cause instanceof ProducerFencedException);
      signalFailedWithKnownReason(gone.orElseThrow(() -> errors.explain(reason)));
    }

    @Override
    public KafkaCommittable getCommittable() {
      return request.getCommittable();
    }

    @Override
    public int getNumberOfRetries() {
      return request.getNumberOfRetries();
    }

    @Override
    public void retryLater() {
      uncommitted.accept(getCommittable());
      request.retryLater();
    }

    @Override
    public void updateAndRetryLater(KafkaCommittable committable) {
      uncommitted.accept(getCommittable());
      request.updateAndRetryLater(committable);
    }

    @Override
    public void signalAlreadyCommitted() {
      request.signalAlreadyCommitted();
    }
  }
}
