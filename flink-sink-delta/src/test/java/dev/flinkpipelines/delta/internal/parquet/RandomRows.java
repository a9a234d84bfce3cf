package dev.flinkpipelines.delta.internal.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;

/** Random nested schemas, and rows for them that reach each encoding and each edge. */
final class RandomRows {
  private final Random random;
  private final int distinct;
  private final double nulls;

  RandomRows(long seed) {
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    distinct = List.of(1, 3, 300, Integer.MAX_VALUE).get(random.nextInt(4));
    nulls = List.of(0.0, 0.0, 0.02, 0.5, 0.98).get(random.nextInt(5));
  }

  RowType schema(int depth) {
    return RowType.of(
        IntStream.range(0, random.nextInt(1, 5))
            .mapToObj(_ -> type(depth))
            .toArray(LogicalType[]::new));
  }

  private LogicalType type(int depth) {
    int precision = random.nextInt(1, 39);
    return switch (random.nextInt(depth == 0 ? 14 : 20)) {
      case 0 -> new BooleanType();
      case 1 -> new TinyIntType();
      case 2 -> new SmallIntType();
      case 3 -> new IntType();
      case 4 -> new BigIntType();
      case 5 -> new FloatType();
      case 6 -> new DoubleType();
      case 7 -> new DecimalType(precision, random.nextInt(precision + 1));
      case 8 -> new DateType();
      case 9 -> new TimestampType(6);
      case 10 -> new LocalZonedTimestampType(3);
      case 11 -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
      case 12, 13 -> VarCharType.STRING_TYPE;
      case 14, 15 -> new ArrayType(type(depth - 1));
      case 16, 17 ->
          new MapType(
              random.nextBoolean() ? VarCharType.STRING_TYPE : new IntType(), type(depth - 1));
      default -> schema(depth - 1);
    };
  }

  RowData row(RowType type) {
    return GenericRowData.of(type.getChildren().stream().map(this::nullable).toArray());
  }

  private Object nullable(LogicalType type) {
    return random.nextDouble() < nulls ? null : value(type);
  }

  private Object value(LogicalType type) {
    var pick = new SplittableRandom(random.nextInt(distinct));
    boolean edge = pick.nextInt(20) == 0;
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> pick.nextBoolean();
      case TINYINT -> (byte) pick.nextInt();
      case SMALLINT -> (short) pick.nextInt();
      case INTEGER, DATE -> edge ? Integer.MIN_VALUE : pick.nextInt();
      case BIGINT -> edge ? Long.MAX_VALUE : pick.nextLong();
      case FLOAT ->
          edge
              ? List.of(Float.NaN, -0f, 0f, Float.NEGATIVE_INFINITY).get(pick.nextInt(4))
              : (Float) (pick.nextFloat() - 0.5f);
      case DOUBLE ->
          edge
              ? List.of(Double.NaN, -0d, 0d, Double.POSITIVE_INFINITY).get(pick.nextInt(4))
              : (Double) pick.nextGaussian();
      case DECIMAL -> decimal((DecimalType) type, pick, edge);
      case TIMESTAMP_WITHOUT_TIME_ZONE ->
          TimestampData.fromEpochMillis(pick.nextLong() >> 20, pick.nextInt(1000) * 1000);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> TimestampData.fromEpochMillis(pick.nextLong() >> 20);
      case VARBINARY -> text(pick).getBytes(StandardCharsets.UTF_16LE);
      case VARCHAR ->
          random.nextBoolean()
              ? StringData.fromString(text(pick))
              : StringData.fromBytes(text(pick).getBytes(UTF_8));
      case ARRAY ->
          new GenericArrayData(
              IntStream.range(0, random.nextInt(4))
                  .mapToObj(_ -> nullable(type.getChildren().get(0)))
                  .toArray());
      case MAP -> map((MapType) type);
      default -> row((RowType) type);
    };
  }

  private MapData map(MapType type) {
    Map<Object, Object> entries = new LinkedHashMap<>();
    IntStream.range(0, random.nextInt(3))
        .forEach(_ -> entries.put(value(type.getKeyType()), nullable(type.getValueType())));
    return new GenericMapData(entries);
  }

  private static DecimalData decimal(DecimalType type, SplittableRandom pick, boolean edge) {
    BigInteger limit = BigInteger.TEN.pow(type.getPrecision());
    BigInteger unscaled =
        edge
            ? limit.subtract(BigInteger.ONE)
            : new BigInteger(pick.nextInt(1, 130), new Random(pick.nextLong())).mod(limit);
    return DecimalData.fromBigDecimal(
        new BigDecimal(pick.nextBoolean() ? unscaled : unscaled.negate(), type.getScale()),
        type.getPrecision(),
        type.getScale());
  }

  /** Shares a start and an end with many others, so that the middle must tell them apart. */
  private static String text(SplittableRandom pick) {
    List<String> pieces = List.of("a", "b", "\0", "é", "中", "😀");
    String middle =
        pick.ints(pick.nextInt(pick.nextInt(50) == 0 ? 200 : 8), 0, pieces.size())
            .mapToObj(pieces::get)
            .collect(joining());
    return pick.nextBoolean() ? middle : "https://example" + middle + ".example.org";
  }
}
