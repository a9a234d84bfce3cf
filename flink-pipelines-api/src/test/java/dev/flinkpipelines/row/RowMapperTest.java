package dev.flinkpipelines.row;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.flinkpipelines.failure.PipelineException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.TypeHint;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowMapperTest {
  enum Colour {
    RED
  }

  record Inner(int x) {}

  @SuppressWarnings("ArrayRecordComponent") // Users have such records.
  record Everything(
      Colour colour,
      UUID id,
      Set<String> tags,
      OffsetDateTime at,
      List<Double> scores,
      Map<String, Inner> byName,
      Optional<LocalDate> day,
      LocalTime time,
      int[] counts,
      @DataTypeHint("DECIMAL(4, 2)") BigDecimal price) {}

  record Price(BigDecimal value) {}

  record Node(Node next, Object anything, List<Runnable> tasks) {}

  /** Its fields are not in alphabetical order. */
  public static class Bean<T> {
    public String zebra;
    public T apple;
  }

  @Test
  void typesThatFlinkTreatsAsOpaqueBecomeColumns() {
    RowMapper<Everything> mapper = RowMapper.of(TypeInformation.of(Everything.class));
    assertThat(mapper.type().asSummaryString())
        .isEqualTo(
            "ROW<`colour` STRING, `id` STRING, `tags` ARRAY<STRING>, `at` TIMESTAMP_LTZ(6),"
                + " `scores` ARRAY<DOUBLE>, `byName` MAP<STRING, ROW<`x` INT>>, `day` DATE, `time`"
                + " STRING, `counts` ARRAY<INT>, `price` DECIMAL(4, 2)>");

    RowData row =
        mapper.toRow(
            new Everything(
                Colour.RED,
                new UUID(0, 1),
                Set.of("a"),
                OffsetDateTime.parse("1970-01-01T01:00:00+01:00"),
                Arrays.asList(1.0, null),
                Map.of("k", new Inner(7)),
                Optional.empty(),
                LocalTime.NOON,
                new int[] {3},
                new BigDecimal("1.005")));
    assertThat(row.getString(0)).hasToString("RED");
    assertThat(row.getTimestamp(3, 6).getMillisecond()).isZero();
    assertThat(row.getArray(4).isNullAt(1)).isTrue();
    assertThat(row.getMap(5).valueArray().getRow(0, 1).getInt(0)).isEqualTo(7);
    assertThat(row.isNullAt(6)).isTrue();
    assertThat(row.getArray(8).getInt(0)).isEqualTo(3);
    assertThat(row.getDecimal(9, 4, 2)).hasToString("1.01");
  }

  @ParameterizedTest
  @ValueSource(strings = {"1E+20", "-1E+1000000000"})
  void aDecimalThatOverflowsFailsInsteadOfBecomingNull(BigDecimal value) {
    assertThatThrownBy(() -> RowMapper.of(TypeInformation.of(Price.class)).toRow(new Price(value)))
        .hasMessage("a value of column 'value' overflows DECIMAL(38, 18).");
  }

  @Test
  void columnsFollowDeclarationOrderAndFlinkResolvesTypeVariables() {
    assertThat(
            RowMapper.of(TypeInformation.of(new TypeHint<Bean<Long>>() {}))
                .type()
                .asSummaryString())
        .isEqualTo("ROW<`zebra` STRING, `apple` BIGINT>");
  }

  @Test
  void everyUnsupportedFieldIsNamed() {
    var failure =
        (PipelineException) catchThrowable(() -> RowMapper.of(new GenericTypeInfo<>(Node.class)));
    assertThat(failure.problems())
        .satisfiesExactly(
            next -> assertThat(next).contains("'next'", "contain itself"),
            anything -> assertThat(anything).contains("'anything'", "java.lang.Object"),
            tasks -> assertThat(tasks).contains("'tasks'", "Runnable"));
  }

  @Test
  void aRowThatDisagreesWithItsTypeIsRefused() {
    RowMapper<Row> mapper = RowMapper.of(Types.ROW_NAMED(new String[] {"id"}, Types.LONG));
    Row named = Row.withNames();
    named.setField("id", 5L);
    assertThat(mapper.toRow(named).getLong(0)).isEqualTo(5);
    named.setField("extra", 1);
    assertThatThrownBy(() -> mapper.toRow(named)).hasMessageContaining("extra");
    assertThatThrownBy(() -> mapper.toRow(Row.of(1L, 2L))).hasMessageContaining("has 2 fields");
    assertThatThrownBy(() -> mapper.toRow(Row.of("1")))
        .hasMessageContaining("'id' is declared as BIGINT but holds a java.lang.String");
  }
}
