package dev.flinkpipelines.internal.commit;

/**
 * Names an epoch within a writer's history. A number alone cannot tell two histories apart: a
 * savepoint may hold an epoch 5 other than the one that the job committed after a failover.
 *
 * @param number counts from 1, without gaps
 * @param nonce drawn at random when the epoch is sealed
 */
public record EpochId(long number, int nonce) {
  static final int NONCE_BITS = 28;

  /** Returns the id as one number, which grows from each epoch to the next. */
  public long token() {
    return number << NONCE_BITS | nonce;
  }

  public static EpochId fromToken(long token) {
    return new EpochId(token >>> NONCE_BITS, (int) (token & ((1 << NONCE_BITS) - 1)));
  }
}
