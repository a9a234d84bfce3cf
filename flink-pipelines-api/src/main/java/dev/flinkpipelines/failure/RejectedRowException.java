package dev.flinkpipelines.failure;

/**
 * Says that the destination will never take a row. It goes to the flow's {@code quarantineRejects}
 * sink, or fails the job if there is none. Row writers, senders and custom formats' writers may
 * throw it.
 */
public final class RejectedRowException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Rejects with the reason that the quarantined row will carry. */
  public RejectedRowException(String reason) {
    super(reason);
  }
}
