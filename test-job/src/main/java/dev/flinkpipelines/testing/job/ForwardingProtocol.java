package dev.flinkpipelines.testing.job;

import dev.flinkpipelines.commit.Backlog;
import dev.flinkpipelines.commit.Epoch;
import dev.flinkpipelines.commit.EpochTarget;
import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.commit.TargetState;
import dev.flinkpipelines.commit.WriteProtocol;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** A real protocol whose commits pass through {@link #around}. */
public interface ForwardingProtocol<T, M> extends WriteProtocol<T, M> {
  WriteProtocol<T, M> real();

  Optional<String> around(Callable<Optional<String>> commit) throws Exception;

  @Override
  default SimpleVersionedSerializer<M> serializer() {
    return real().serializer();
  }

  @Override
  default long rowsIn(M message) {
    return real().rowsIn(message);
  }

  @Override
  default boolean canMerge(M earlier, M later) {
    return real().canMerge(earlier, later);
  }

  @Override
  default Backlog.Limit backlogLimit(SinkOptions options) {
    return real().backlogLimit(options);
  }

  @Override
  default long weigh(Supplier<M> message, int storedBytes) {
    return real().weigh(message, storedBytes);
  }

  @Override
  default boolean waitsOutOutages() {
    return real().waitsOutOutages();
  }

  @Override
  default boolean rejectsRows() {
    return real().rejectsRows();
  }

  @Override
  default MessageWriter<T, M> openWriter(SinkOptions options, RuntimeContext task)
      throws Exception {
    return real().openWriter(options, task);
  }

  @Override
  default EpochTarget<M> openTarget(SinkOptions options, RuntimeContext task) throws Exception {
    EpochTarget<M> target = real().openTarget(options, task);
    return new EpochTarget<>() {
      @Override
      public TargetState inspect(String writerId, TargetState.Recorded known) throws Exception {
        return target.inspect(writerId, known);
      }

      @Override
      public Optional<String> commit(Epoch<M> epoch) throws Exception {
        return around(() -> target.commit(epoch));
      }

      @Override
      public void stopping() {
        target.stopping();
      }

      @Override
      public Optional<TargetState.RolledBack> audit(boolean isLast) throws Exception {
        return target.audit(isLast);
      }

      @Override
      public void abort(List<M> messages) throws Exception {
        target.abort(messages);
      }

      @Override
      public void finish() throws Exception {
        target.finish();
      }

      @Override
      public void close() throws Exception {
        target.close();
      }
    };
  }
}
