package dev.flinkpipelines.internal.row;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class OrderedBytesTest {
  static Stream<List<?>> rising() {
    return Stream.of(
        Arrays.asList(null, Long.MIN_VALUE, -1, (short) 0, (byte) 1, Long.MAX_VALUE),
        List.of(
            Double.NEGATIVE_INFINITY,
            -2.5,
            -1f,
            0.0,
            Double.MIN_VALUE,
            1f,
            Double.POSITIVE_INFINITY,
            Double.NaN),
        Stream.of("", "\0", "\0\0", "\0a", "a", "a\0", "ab", "\uFFFD", "😀")
            .map(StringData::fromString)
            .toList(),
        Stream.of(
                "-99999999999999999999999999999999999.999",
                "-1",
                "-0.001",
                "0",
                "9223372036854775.808",
                "18446744073709551.616")
            .map(text -> DecimalData.fromBigDecimal(new BigDecimal(text), 38, 3))
            .toList(),
        List.of(
            TimestampData.fromEpochMillis(-1, 999_000),
            TimestampData.fromEpochMillis(0),
            TimestampData.fromEpochMillis(0, 1000)),
        List.of(
            List.of(StringData.fromString("a"), 9),
            List.of(StringData.fromString("a\0"), 0),
            List.of(StringData.fromString("ab"), 0)));
  }

  @ParameterizedTest
  @MethodSource("rising")
  void bytesRiseWithTheirValues(List<?> values) {
    for (int i = 1; i < values.size(); i++) {
      assertThat(Arrays.compareUnsigned(bytes(values.get(i - 1)), bytes(values.get(i))))
          .as("%s", values.get(i))
          .isNegative();
    }
  }

  @Test
  void valuesThatSqlTakesForEqualHaveTheSameBytes() {
    assertThat(bytes(-0.0)).isEqualTo(bytes(0f));
    assertThat(bytes(7)).isEqualTo(bytes(7L));
    assertThat(bytes(TimestampData.fromEpochMillis(0, 999)))
        .isEqualTo(bytes(TimestampData.fromEpochMillis(0)));
  }

  private static byte[] bytes(Object value) {
    return OrderedBytes.of(new Object[] {value});
  }
}
