package dev.flinkpipelines.kafka;

import java.io.IOException;
import java.util.Collection;
import java.util.Optional;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.util.ExceptionUtils;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fails the job over a transaction that cannot be committed, where Flink's committer only logs. */
record StrictCommitter(Committer<KafkaCommittable> committer, KafkaErrors errors)
    implements Committer<KafkaCommittable> {
  private static final Logger LOG = LoggerFactory.getLogger(StrictCommitter.class);

  @Override
  public void commit(Collection<CommitRequest<KafkaCommittable>> requests)
      throws IOException, InterruptedException {
    committer.commit(
        requests.stream()
            .<CommitRequest<KafkaCommittable>>map(request -> new Request(request, errors))
            .toList());
  }

  @Override
  public void close() throws Exception {
    committer.close();
  }

  private record Request(CommitRequest<KafkaCommittable> request, KafkaErrors errors)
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
      request.retryLater();
    }

    @Override
    public void updateAndRetryLater(KafkaCommittable committable) {
      request.updateAndRetryLater(committable);
    }

    @Override
    public void signalAlreadyCommitted() {
      request.signalAlreadyCommitted();
    }
  }
}
