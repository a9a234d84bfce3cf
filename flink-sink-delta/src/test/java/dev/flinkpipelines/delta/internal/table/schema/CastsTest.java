package dev.flinkpipelines.delta.internal.table.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.internal.row.ValueText;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CastsTest {
  /** Reads the text as the first type, which tests the casts from strings, and casts that on. */
  private static String cast(String text, String from, String to) {
    Object value = StringData.fromString(text);
    LogicalType type = VarCharType.STRING_TYPE;
    for (String next : List.of(from, to)) {
      LogicalType target = LogicalTypeParser.parse(next, CastsTest.class.getClassLoader());
      value =
          Casts.reader(Casts.between(type, target, "c").orElseThrow())
              .read(GenericRowData.of(value), 0);
      type = target;
    }
    return ValueText.print(value, type);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ' 7 ' | INT | BIGINT | 7
          -128 | BIGINT | TINYINT | -128
          -2.0 | DOUBLE | INT | -2
          2.0 | DECIMAL(2,1) | SMALLINT | 2
          9.0 | STRING | INT | 9
          1.255 | DOUBLE | DECIMAL(3,2) | 1.26
          Yes | BOOLEAN | INT | 1
          0 | INT | BOOLEAN | false
          2001-1-5 | DATE | TIMESTAMP(6) | 2001-01-05 00:00:00
          1969-12-31T23:59:59.5 | TIMESTAMP(6) | DATE | 1969-12-31
          2001-01-05 10:00+02:00 | TIMESTAMP_LTZ(6) | STRING | 2001-01-05 08:00:00
          é | BYTES | STRING | é
          """)
  void valuesAreCastAsSparkCastsThem(String text, String from, String to, String expected) {
    assertThat(cast(text, from, to)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          128 | INT | TINYINT | overflows TINYINT
          2147483648 | BIGINT | INT | overflows INT
          NaN | DOUBLE | BIGINT | overflows BIGINT
          1e300 | DOUBLE | FLOAT | overflows FLOAT
          100 | INT | DECIMAL(4,2) | overflows DECIMAL(4, 2)
          1.5 | STRING | INT | has a fraction, which INT cannot hold
          -2.9 | DOUBLE | INT | has a fraction, which INT cannot hold
          2.9 | DECIMAL(2,1) | INT | has a fraction, which INT cannot hold
          1e999999999 | STRING | INT | overflows INT
          one | STRING | INT | is not a valid INT
          2001-02-30 | STRING | DATE | is not a valid DATE
          01/02/2001 | STRING | DATE | is not a valid DATE
          """)
  void aValueThatDoesNotFitFailsAndNamesTheColumn(
      String text, String from, String to, String problem) {
    assertThatThrownBy(() -> cast(text, from, to))
        .hasMessage("a value of column 'c' " + problem + ".");
  }
}
