package dev.flinkpipelines.internal.row;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.row.RowMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.junit.jupiter.api.Test;

/** Every form of one row must reach a sink alike. Flink's binary form is the model. */
class RowAccessorTest {
  public enum Size {
    SMALL,
    LARGE
  }

  public record Part(int count, List<String> tags) {}

  /** It has more fields than one method handle takes. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Wide(
      boolean a,
      byte b,
      short c,
      int d,
      long e,
      float f,
      double g,
      char h,
      Boolean i,
      Long j,
      Double k,
      String l,
      byte[] m,
      LocalDate n,
      Instant o,
      LocalDateTime p,
      BigDecimal q,
      Size r,
      Optional<Integer> s,
      Part t,
      List<Part> u,
      Map<String, Part> v,
      long[] w) {}

  public static class Base {
    public long id;
  }

  public static class Derived extends Base {
    public String extra = "not a column";
  }

  private final Random random = new Random(1);

  private <V> V maybe(V value) {
    return random.nextInt(4) == 0 ? null : value;
  }

  private Part part() {
    return maybe(new Part(random.nextInt(), maybe(Arrays.asList(maybe("a\"é"), maybe("")))));
  }

  private Wide wide() {
    return new Wide(
        random.nextBoolean(),
        (byte) random.nextInt(),
        (short) random.nextInt(),
        random.nextInt(),
        random.nextLong(),
        random.nextFloat() - 0.5f,
        -random.nextDouble(),
        'x',
        maybe(true),
        maybe(random.nextLong()),
        maybe(Double.NaN),
        maybe("😀".repeat(random.nextInt(4))),
        maybe(new byte[random.nextInt(12)]),
        maybe(LocalDate.ofEpochDay(random.nextInt(-9999, 9999))),
        maybe(Instant.ofEpochMilli(random.nextInt())),
        maybe(LocalDateTime.of(1901, 2, 3, 4, 5)),
        maybe(BigDecimal.valueOf(random.nextInt(), 3)),
        maybe(Size.LARGE),
        Optional.ofNullable(maybe(7)),
        part(),
        maybe(Arrays.asList(part(), part())),
        maybe(Collections.singletonMap("k", part())),
        maybe(new long[] {random.nextLong()}));
  }

  @Test
  void aRecordGivesTheSameValuesAsItsRowsDo() throws IOException {
    var type = new GenericTypeInfo<>(Wide.class);
    RowMapper<Wide> mapper = RowMapper.of(type);
    JsonWriter json = JsonWriter.ofElements(type, _ -> false);
    var binary = new RowDataSerializer(mapper.type());
    for (int round = 0; round < 500; round++) {
      Wide wide = wide();
      RowData row = mapper.toRow(wide);
      String direct = new String(json.object(wide), UTF_8);

      assertThat(direct)
          .startsWith(
              "{\"a\":%s,\"b\":%d,\"c\":%d,\"d\":%d,\"e\":%d,"
                  .formatted(wide.a(), wide.b(), wide.c(), wide.d(), wide.e()));
      assertThat(List.of(row.getFloat(5), row.getDouble(6))).isEqualTo(List.of(wide.f(), wide.g()));
      assertThat(json.object(row)).asString(UTF_8).isEqualTo(direct);
      assertThat(json.object(binary.toBinaryRow(row))).asString(UTF_8).isEqualTo(direct);
    }
  }

  @Test
  void classesMayAlternateAndOneWithoutTheColumnsIsNamed() throws IOException {
    JsonWriter json = JsonWriter.ofElements(TypeInformation.of(Base.class), _ -> false);
    for (long id = 0; id < 4; id++) {
      Base element = id % 2 == 0 ? new Base() : new Derived();
      element.id = id;
      assertThat(json.object(element)).asString(UTF_8).isEqualTo("{\"id\":" + id + "}");
    }
    assertThatThrownBy(() -> json.object(new Part(1, null)))
        .isInstanceOf(PipelineException.class)
        .hasMessageContaining("Part");
  }
}
