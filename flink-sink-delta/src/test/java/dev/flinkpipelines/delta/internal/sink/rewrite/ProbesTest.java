package dev.flinkpipelines.delta.internal.sink.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ProbesTest {
  /** Most keys share a long start, and some begin with another. */
  private static KeyBytes key(Random random) {
    byte[] bytes = new byte[random.nextInt(24)];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) (random.nextInt(8) == 0 ? random.nextInt(3) * 127 : 1);
    }
    return new KeyBytes(bytes);
  }

  @Test
  void noKeyWithinTheBoundsIsPassedOver() {
    var random = new Random(1);
    for (int round = 0; round < 5000; round++) {
      List<KeyBytes> keys =
          Stream.generate(() -> key(random)).limit(random.nextInt(1, 6)).distinct().toList();
      KeyBytes from = key(random);
      KeyBytes to = key(random);
      List<KeyBytes> probed = new ArrayList<>();
      new Probes(keys).forEachBetween(from.bytes(), to.bytes(), (key, _) -> probed.add(key));
      assertThat(probed)
          .doesNotHaveDuplicates()
          .containsAll(
              keys.stream()
                  .filter(key -> from.compareTo(key) <= 0 && key.compareTo(to) <= 0)
                  .toList());
    }
  }
}
