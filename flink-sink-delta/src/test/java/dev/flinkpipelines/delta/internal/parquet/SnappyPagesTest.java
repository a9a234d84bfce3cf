package dev.flinkpipelines.delta.internal.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.apache.parquet.bytes.BytesInput;
import org.junit.jupiter.api.Test;
import org.xerial.snappy.Snappy;

class SnappyPagesTest {
  @Test
  void aPageInSlicesHasTheBytesOfOneCall() throws IOException {
    var random = new Random(1);
    var pages = new SnappyPages();
    for (int size : List.of(0, 1, 127, 128, 131_071, 131_072, 131_073, 3_000_000, 262_144, 9)) {
      for (int alphabet : List.of(1, 5, 256)) {
        byte[] page = new byte[size];
        for (int i = 0; i < size; i++) {
          page[i] = (byte) random.nextInt(alphabet);
        }
        var compressed = new ByteArrayOutputStream();

        pages.compress(BytesInput.from(page)).writeAllTo(compressed);

        assertThat(compressed.toByteArray()).isEqualTo(Snappy.compress(page));
      }
    }
    pages.release();
  }
}
