package dev.flinkpipelines.internal.commit;

import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Offers an epoch to a target until it holds it. */
final class CommitAttempts {
  private static final int MAX_ATTEMPTS = 1000;

  private CommitAttempts() {}

  /**
   * Returns the commit's receipt, or empty if an earlier attempt turns out to have landed.
   *
   * @param isHeld inspects the target before each attempt, and tells whether it has the epoch
   */
  static <M> Optional<String> untilHeld(
      CommitProtocol<M> protocol, EpochTarget<M> target, Epoch<M> epoch, Callable<Boolean> isHeld)
      throws Exception {
    for (int attempt = 0; !isHeld.call(); attempt++) {
      Optional<String> receipt = target.commit(epoch);
      if (receipt.isPresent()) {
        return receipt;
      }
      backOff(protocol, attempt);
    }
    return Optional.empty();
  }

  /** Waits a random while after a lost race, so that two writers do not keep colliding. */
  private static void backOff(CommitProtocol<?> protocol, int attempt)
      throws IOException, InterruptedException {
    if (protocol.waitsOutOutages()) {
      // Its target has lost no race, and has made its own pause.
      return;
    } else if (attempt >= MAX_ATTEMPTS) {
      throw new IOException("Other writers won " + MAX_ATTEMPTS + " commits in a row");
    }
    TimeUnit.MILLISECONDS.sleep(
        ThreadLocalRandom.current().nextInt(Math.min(attempt * 5, 200) + 1));
  }
}
