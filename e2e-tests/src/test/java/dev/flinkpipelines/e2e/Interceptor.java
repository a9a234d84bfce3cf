package dev.flinkpipelines.e2e;

import dev.flinkpipelines.commit.Epoch;
import dev.flinkpipelines.commit.EpochFormat;
import dev.flinkpipelines.commit.EpochTarget;
import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.commit.TargetState;
import dev.flinkpipelines.commit.WriteProtocol;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testing.job.ForwardingFormat;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** A real format whose commits pass through the test, which can delay, drop or fail them. */
record Interceptor(EpochFormat format, Hook hook) implements ForwardingFormat {
  /** Stands around one commit. */
  interface Hook extends Serializable {
    Optional<String> around(Callable<Optional<String>> commit) throws Exception;
  }

  static SinkSpec wrap(SinkSpec sink, Hook hook) {
    return new SinkSpec(new Interceptor((EpochFormat) sink.format(), hook), sink.options());
  }

  /** Applies each hook in the queue to one commit, and lets the other commits be. */
  static SinkSpec wrap(SinkSpec sink, Queue<Hook> hooks) {
    Shared<Queue<Hook>> shared = Shared.of(hooks);
    return wrap(
        sink,
        commit ->
            Objects.<Hook>requireNonNullElse(shared.get().poll(), Callable::call).around(commit));
  }

  @Override
  public <T> WriteProtocol<T, ?> protocol(FlowContext<T> flow) {
    return new Protocol<>(format.protocol(flow), hook);
  }

  private record Protocol<T, M>(WriteProtocol<T, M> real, Hook hook)
      implements WriteProtocol<T, M> {
    @Override
    public SimpleVersionedSerializer<M> serializer() {
      return real.serializer();
    }

    @Override
    public long rowsIn(M message) {
      return real.rowsIn(message);
    }

    @Override
    public MessageWriter<T, M> openWriter(SinkOptions options, RuntimeContext task)
        throws Exception {
      return real.openWriter(options, task);
    }

    @Override
    public EpochTarget<M> openTarget(SinkOptions options, RuntimeContext task) throws Exception {
      EpochTarget<M> target = real.openTarget(options, task);
      return new EpochTarget<>() {
        @Override
        public TargetState inspect(String writerId, TargetState.Recorded known) throws Exception {
          return target.inspect(writerId, known);
        }

        @Override
        public Optional<String> commit(Epoch<M> epoch) throws Exception {
          return hook.around(() -> target.commit(epoch));
        }

        @Override
        public void abort(List<M> messages) throws Exception {
          target.abort(messages);
        }

        @Override
        public Optional<TargetState.RolledBack> audit(boolean isLast) throws Exception {
          return target.audit(isLast);
        }

        @Override
        public void close() throws Exception {
          target.close();
        }
      };
    }
  }
}
