package dev.flinkpipelines.e2e;

import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testing.job.Interceptor;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;

/** Applies each hook in a queue to one commit, and lets the other commits be. */
record Hooks(Shared<Queue<Interceptor.Hook>> queue) implements Interceptor.Hook {
  static SinkSpec wrap(SinkSpec sink, Queue<Interceptor.Hook> hooks) {
    return Interceptor.wrap(sink, new Hooks(Shared.of(hooks)));
  }

  @Override
  public Optional<String> around(Callable<Optional<String>> commit) throws Exception {
    return Objects.<Interceptor.Hook>requireNonNullElse(queue.get().poll(), Callable::call)
        .around(commit);
  }
}
