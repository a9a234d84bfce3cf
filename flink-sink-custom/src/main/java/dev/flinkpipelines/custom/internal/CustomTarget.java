package dev.flinkpipelines.custom.internal;

import dev.flinkpipelines.custom.CustomFormat;
import dev.flinkpipelines.custom.internal.CustomProtocol.Counted;
import dev.flinkpipelines.custom.internal.function.UserCode;
import dev.flinkpipelines.internal.commit.Epoch;
import dev.flinkpipelines.internal.commit.EpochId;
import dev.flinkpipelines.internal.commit.EpochTarget;
import dev.flinkpipelines.internal.commit.TargetState;
import dev.flinkpipelines.internal.runtime.Retries;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls a custom format's committer. After a failure it opens a new one, and tries again. */
final class CustomTarget<M> implements EpochTarget<Counted<M>> {
  private static final Logger LOG = LoggerFactory.getLogger(CustomTarget.class);

  private final CustomProtocol<?, M> format;
  private final SinkOptions options;
  private final Retries retries;
  private CustomFormat.@Nullable Committer<M> committer;
  private Retries.@Nullable Series outage;

  CustomTarget(CustomProtocol<?, M> format, SinkOptions options, Retries retries) {
    this.format = format;
    this.options = options;
    this.retries = retries;
  }

  private CustomFormat.Committer<M> committer() throws Exception {
    if (committer == null) {
      committer = UserCode.call(() -> format.committers().open(options));
    }
    return committer;
  }

  @Override
  public TargetState inspect(String writerId, TargetState.Recorded known) throws Exception {
    while (true) {
      try {
        if (!(committer() instanceof CustomFormat.RecordingCommitter<M> recording)) {
          return new TargetState.Unrecorded();
        }
        OptionalLong token = UserCode.call(() -> recording.lastToken(writerId));
        EpochId last = token.isPresent() ? EpochId.fromToken(token.getAsLong()) : null;
        if (!Objects.equals(last, known.last())) {
          outage = null;
        }
        return new TargetState.Recorded(last, "");
      } catch (Exception e) {
        waitOut(e);
      }
    }
  }

  /** A commit that failed may have landed, so the caller inspects before it is tried again. */
  @Override
  public Optional<String> commit(Epoch<Counted<M>> epoch) throws Exception {
    try {
      var id = new CustomFormat.CommitId(epoch.writerId(), epoch.id().number(), epoch.id().token());
      UserCode.run(() -> committer().commit(messages(epoch.messages()), id));
      outage = null;
      return Optional.of("");
    } catch (Exception e) {
      waitOut(e);
      return Optional.empty();
    }
  }

  private void waitOut(Exception failure) throws Exception {
    if (failure instanceof InterruptedException) {
      throw failure;
    }
    LOG.warn("A committer of format '{}' failed.", format.name(), failure);
    IOUtils.closeQuietly(committer);
    committer = null;
    outage = outage == null ? retries.begin() : outage;
    outage.awaitNextAttempt(failure, "its committer failed");
  }

  @Override
  public void stopping() {
    retries.stopping();
  }

  @Override
  public void abort(List<Counted<M>> counted) throws Exception {
    committer().abort(messages(counted));
  }

  private static <M> List<M> messages(List<Counted<M>> counted) {
    return counted.stream().map(Counted::message).toList();
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(committer);
  }
}
