package dev.flinkpipelines.e2e;

import dev.flinkpipelines.commit.EpochFormat;
import dev.flinkpipelines.commit.WriteProtocol;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testing.job.ForwardingFormat;
import dev.flinkpipelines.testing.job.ForwardingProtocol;
import java.io.Serializable;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;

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
      implements ForwardingProtocol<T, M> {
    @Override
    public Optional<String> around(Callable<Optional<String>> commit) throws Exception {
      return hook.around(commit);
    }
  }
}
