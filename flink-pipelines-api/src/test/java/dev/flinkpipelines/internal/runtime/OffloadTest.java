package dev.flinkpipelines.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class OffloadTest {
  private final AtomicInteger done = new AtomicInteger();

  @Test
  void theEarlierPiecesAreDoneWhenTheNextHasStarted() throws IOException {
    try (var offload = new Offload("test", Workers.STORAGE)) {
      for (int earlier = 0; earlier < 1000; earlier++) {
        offload.start(done::incrementAndGet);
        assertThat(done).hasValueBetween(earlier, earlier + 1);
      }
      offload.await();
      assertThat(done).hasValue(1000);
    }
  }

  @Test
  void nothingRunsAfterAFailureAndEveryCallThrowsIt() throws IOException {
    var failure = new IOException("The disk is full");
    try (var offload = new Offload("test", Workers.STORAGE)) {
      offload.start(() -> {
        throw failure;
      });

      assertThatThrownBy(() -> offload.start(done::incrementAndGet)).isSameAs(failure);
      assertThatThrownBy(() -> offload.start(done::incrementAndGet)).isSameAs(failure);
      assertThatThrownBy(offload::await).isSameAs(failure);
      assertThat(done).hasValue(0);
    }
  }
}
