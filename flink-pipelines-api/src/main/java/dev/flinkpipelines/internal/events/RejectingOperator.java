package dev.flinkpipelines.internal.events;

import dev.flinkpipelines.internal.flow.Rejects;
import dev.flinkpipelines.spi.FlowContext;
import java.util.Optional;

/** An operator that keeps some rows from the sink. It counts only if a quarantine takes them. */
public abstract class RejectingOperator<T, O> extends CountingOperator<O>
    implements Rejects.Source {
  private static final long serialVersionUID = 1L;

  protected final Rejects<T> rejects;

  protected RejectingOperator(FlowContext<T> flow) {
    super(flow);
    this.rejects = new Rejects<>(flow);
  }

  @Override
  public final Optional<Rejects<?>> rejects() {
    return Optional.of(rejects);
  }

  @Override
  protected final boolean counts() {
    return rejects.isQuarantined();
  }
}
