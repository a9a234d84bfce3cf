package dev.flinkpipelines.internal.row;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.Test;

/** The short cuts must spell exactly what Jackson's generator does. */
class JsonTextTest {
  private static final JsonFactory JACKSON =
      new JsonFactoryBuilder().enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN).build();

  private final Random random = new Random(1);
  private final ByteSink out = new ByteSink();

  private void assertSpelledAs(ThrowingConsumer<JsonGenerator, IOException> jackson)
      throws IOException {
    var expected = new ByteArrayOutputStream();
    try (JsonGenerator generator = JACKSON.createGenerator(expected)) {
      jackson.accept(generator);
    }
    assertThat(new String(out.toByteArray(), UTF_8)).isEqualTo(expected.toString(UTF_8));
    out.clear();
  }

  @Test
  void textIsEscapedWhereverItsOddCharacterIs() throws IOException {
    var json = new JsonText(out);
    for (int length = 0; length < 26; length++) {
      for (int at = 0; at <= length; at++) {
        for (String odd :
            List.of(
                "", "\"", "\\", "\0", "\n", "\037", " ", "!", "#", "]", "\177", "¢", "ܜ", "😀")) {
          String text = new StringBuilder("x".repeat(length)).insert(at, odd).toString();
          json.string(text);
          byte[] bytes = text.getBytes(UTF_8);
          assertSpelledAs(generator -> generator.writeUTF8String(bytes, 0, bytes.length));
        }
      }
    }
  }

  @Test
  void aDecimalHasItsPointInPlace() throws IOException {
    var json = new JsonText(out);
    for (int i = 0; i < 5000; i++) {
      var number =
          BigDecimal.valueOf(random.nextLong() >> random.nextInt(5, 64), random.nextInt(19));
      json.number(
          DecimalData.fromBigDecimal(number, random.nextBoolean() ? 18 : 38, number.scale()));
      assertSpelledAs(generator -> generator.writeNumber(number));
    }
  }

  @Test
  void theEdgesOfNumbersAreSpelledAlike() throws IOException {
    var json = new JsonText(out);
    for (long number : List.of(0L, -1L, Long.MIN_VALUE, Long.MAX_VALUE)) {
      json.number(number);
      assertSpelledAs(generator -> generator.writeNumber(number));
    }
    for (double number : List.of(-0.0, 0.1, 1e21, Double.NaN, Double.NEGATIVE_INFINITY)) {
      json.number(number);
      assertSpelledAs(generator -> generator.writeNumber(number));
      json.number((float) number);
      assertSpelledAs(generator -> generator.writeNumber((float) number));
    }
  }
}
