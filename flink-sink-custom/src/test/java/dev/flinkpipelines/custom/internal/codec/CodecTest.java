package dev.flinkpipelines.custom.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

/** A codec must write the bytes that Flink's serializer does, and read them as it does. */
class CodecTest {
  public record Inner(String text, Integer number) {}

  /** Flink stores fields by the alphabet, which is not the constructor's order. */
  public record Outer(
      long z,
      boolean y,
      byte x,
      short w,
      char v,
      int u,
      float t,
      double s,
      String r,
      Inner q,
      BigDecimal p,
      Instant o,
      List<String> n,
      Long m,
      String l,
      String k,
      String j,
      int i) {}

  public static class Bean {
    public long id;
    public String name = "a default that null must replace";
    public Inner inner;
  }

  public static class SubBean extends Bean {
    public int more = 3;
  }

  private final Random random = new Random(1);

  private <V> V maybe(V value) {
    return random.nextInt(4) == 0 ? null : value;
  }

  /** Lengths lie around those where a varint grows or a piece ends. */
  private String text() {
    var text =
        new StringBuilder(
            "a?"
                .repeat(9000)
                .substring(
                    0,
                    List.of(0, 1, 125, 255, 511, 16_382).get(random.nextInt(6))
                        + random.nextInt(3)));
    String odd =
        List.of("", "", "\0", "\177", "\200", "é", "中", "😀", "\uD83D", "\uDE00", "\uFFFD")
            .get(random.nextInt(11));
    return maybe(
        text.insert(
                random.nextBoolean()
                    ? Math.min(255, text.length())
                    : random.nextInt(text.length() + 1),
                odd)
            .toString());
  }

  private Inner inner() {
    return maybe(new Inner(text(), maybe(random.nextInt())));
  }

  private <T> void check(TypeInformation<T> type, Class<?> expected, Supplier<T> values)
      throws IOException {
    TypeSerializer<T> fallback = type.createSerializer(new SerializerConfigImpl());
    Codec codec = Codec.of(fallback.duplicate());
    assertThat(codec).isInstanceOf(expected);
    for (int round = 0; round < 300; round++) {
      List<T> given = Arrays.asList(values.get(), values.get());
      var ours = new DataOutputSerializer(16);
      var theirs = new DataOutputSerializer(16);
      for (T value : given) {
        codec.write(value, ours);
        fallback.serialize(value, theirs);
      }
      assertThat(ours.getCopyOfBuffer()).isEqualTo(theirs.getCopyOfBuffer());
      var in = new ArrayInput(theirs.getCopyOfBuffer(), 0);
      var again = new ArrayInput(theirs.getCopyOfBuffer(), 0);
      for (int i = 0; i < given.size(); i++) {
        Object read = codec.read(in);
        T model = fallback.deserialize(again);
        if (model instanceof Bean) {
          assertThat(read).hasSameClassAs(model).usingRecursiveComparison().isEqualTo(model);
        } else {
          assertThat(read).isEqualTo(model);
        }
      }
      assertThat(in.available()).isZero();
    }
  }

  @Test
  void strings() throws IOException {
    check(Types.STRING, TextCodec.class, this::text);
  }

  @Test
  void records() throws IOException {
    check(
        TypeInformation.of(Outer.class),
        ObjectCodec.class,
        () ->
            maybe(
                new Outer(
                    random.nextLong(),
                    random.nextBoolean(),
                    (byte) random.nextInt(),
                    (short) random.nextInt(),
                    (char) random.nextInt(),
                    random.nextInt(),
                    random.nextFloat(),
                    random.nextDouble(),
                    text(),
                    inner(),
                    maybe(BigDecimal.valueOf(random.nextInt(), 2)),
                    maybe(Instant.ofEpochMilli(random.nextInt())),
                    maybe(new ArrayList<>(List.of("x"))),
                    maybe(1L),
                    text(),
                    "k",
                    null,
                    4)));
  }

  @Test
  void pojosAndTheirSubclasses() throws IOException {
    check(
        TypeInformation.of(Bean.class),
        ObjectCodec.class,
        () -> {
          Bean bean = random.nextInt(3) == 0 ? new SubBean() : new Bean();
          bean.id = random.nextLong();
          bean.name = text();
          bean.inner = inner();
          return bean;
        });
  }

  @Test
  void rowsOfEveryKindByPositionAndByName() throws IOException {
    String[] names = {"a", "b", "c", "d", "e"};
    check(
        Types.ROW_NAMED(
            names,
            Types.STRING,
            Types.LONG,
            TypeInformation.of(Inner.class),
            Types.ROW(Types.STRING),
            Types.INT),
        RowCodec.class,
        () -> {
          RowKind kind = RowKind.fromByteValue((byte) random.nextInt(4));
          Row named = Row.withNames(kind);
          named.setField("e", 5);
          return random.nextInt(4) == 0
              ? named
              : Row.ofKind(kind, text(), maybe(1L), inner(), maybe(Row.of(text())), maybe(2));
        });
  }
}
