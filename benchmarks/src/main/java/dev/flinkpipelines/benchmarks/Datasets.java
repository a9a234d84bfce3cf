package dev.flinkpipelines.benchmarks;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.hadoop.ParquetReader;
import org.apache.parquet.hadoop.example.GroupReadSupport;
import org.jspecify.annotations.Nullable;

/** The shapes of the matrix. */
final class Datasets {
  private static final String REFERENCE_COLUMNS =
      "event_id BIGINT, ts TIMESTAMP_LTZ(6), user_id BIGINT, `session` STRING, type STRING, country"
          + " STRING, url STRING, referrer STRING, quantity INT, score DOUBLE, amount"
          + " DECIMAL(12,2), is_new BOOLEAN";
  private static final List<String> TYPES =
      List.of("view", "click", "search", "add_to_cart", "purchase");
  private static final long START_MILLIS = 1_760_000_000_000L;

  static final Dataset REFERENCE =
      Dataset.generated("reference", REFERENCE_COLUMNS, 500_000, 3_000_000, Datasets::reference);

  static final Dataset NONE =
      Dataset.generated("none", "id BIGINT", 1, 0, (_, _) -> new Object[] {0L});

  private Datasets() {}

  /** Returns the shapes besides the reference rows. The flights need their file to be named. */
  static List<Dataset> others(Optional<String> flightsFile) {
    List<Dataset> shapes = new ArrayList<>();
    flightsFile.ifPresent(file ->
        shapes.add(
            new Dataset(
                "flights",
                Dataset.parse(
                    "delay BIGINT, `date` TIMESTAMP(6), distance BIGINT, origin STRING,"
                        + " destination STRING"),
                6_000_000,
                Optional.empty(),
                () -> flights(file))));
    shapes.add(wide());
    shapes.add(
        Dataset.generated(
            "strings",
            "id BIGINT, title STRING, body STRING",
            100_000,
            750_000,
            (index, random) ->
                new Object[] {(long) index, text(words(random, 8)), text(words(random, 80))}));
    shapes.add(sparse());
    shapes.add(
        Dataset.generated(
            "nested",
            "id BIGINT, device ROW<os STRING, version INT, screen ROW<width INT, height INT>>, tags"
                + " ARRAY<STRING>, items ARRAY<ROW<sku BIGINT, price DOUBLE>>, labels MAP<STRING,"
                + " STRING>",
            200_000,
            1_500_000,
            Datasets::nested));
    shapes.add(
        Dataset.generated(
            "sensors",
            "id BIGINT, `at` TIMESTAMP_LTZ(6), device INT, reading FLOAT, battery SMALLINT, healthy"
                + " BOOLEAN",
            500_000,
            6_000_000,
            (index, random) ->
                new Object[] {
                  (long) index,
                  TimestampData.fromEpochMillis(START_MILLIS + index),
                  index % 2000,
                  (float) random.nextGaussian(),
                  (short) random.nextInt(100),
                  random.nextInt(50) > 0
                }));
    shapes.add(
        Dataset.generated(
            "ledger",
            "id BIGINT, booked DATE, amount DECIMAL(38,18), signature BYTES, currency STRING",
            500_000,
            3_000_000,
            (index, random) ->
                new Object[] {
                  (long) index,
                  20_000 + random.nextInt(365),
                  DecimalData.fromBigDecimal(BigDecimal.valueOf(random.nextLong(), 9), 38, 18),
                  ByteBuffer.allocate(16)
                      .putLong(random.nextLong())
                      .putLong(random.nextLong())
                      .array(),
                  text("C" + random.nextInt(12))
                }));
    return shapes;
  }

  static Dataset partitioned(int partitions) {
    return Dataset.generated(
            partitions + "-partitions",
            REFERENCE_COLUMNS + ", shard INT",
            500_000,
            partitions > 1000 ? 500_000 : 3_000_000,
            (index, random) -> {
              @Nullable Object[] row =
                  Arrays.copyOf(reference(index, random), REFERENCE.type().getFieldCount() + 1);
              row[row.length - 1] = random.nextInt(partitions);
              return row;
            })
        .partitionedBy("shard");
  }

  private static @Nullable Object[] reference(int index, SplittableRandom random) {
    return new Object[] {
      (long) index,
      TimestampData.fromEpochMillis(START_MILLIS + index / 4, index % 4 * 250_000),
      random.nextLong(1_000_000),
      text(new UUID(random.nextLong(), random.nextLong()).toString()),
      text(TYPES.get(random.nextInt(TYPES.size()))),
      text("C" + random.nextInt(50)),
      text("https://shop.example.com/products/p%05d".formatted(random.nextInt(5000))),
      random.nextInt(10) < 3 ? null : text("https://ref" + random.nextInt(200) + ".example.org/"),
      random.nextInt(1, 10),
      random.nextDouble(),
      DecimalData.fromUnscaledLong(random.nextLong(100_000), 12, 2),
      random.nextBoolean()
    };
  }

  private static Dataset wide() {
    List<String> types = List.of("BIGINT", "INT", "DOUBLE", "STRING");
    return Dataset.generated(
        "200-columns",
        columns(200, types),
        40_000,
        240_000,
        (index, random) ->
            IntStream.range(0, 200)
                .mapToObj(column ->
                    switch (column % types.size()) {
                      case 0 ->
                          column == 0
                              ? (Object) (long) index
                              : (Object) random.nextLong(1L << (column % 40));
                      case 1 -> random.nextInt(column * 10);
                      case 2 -> random.nextDouble();
                      default -> text("value-" + random.nextInt(column * 5));
                    })
                .toArray());
  }

  private static Dataset sparse() {
    return Dataset.generated(
        "mostly-null",
        columns(40, List.of("BIGINT", "STRING")),
        500_000,
        3_000_000,
        (index, random) ->
            IntStream.range(0, 40)
                .mapToObj(column -> {
                  Object value =
                      column % 2 == 0
                          ? (Object) random.nextLong(100_000)
                          : text("v" + random.nextInt(1000));
                  return column == 0 || random.nextInt(20) == 0 ? value : null;
                })
                .toArray());
  }

  private static Object[] nested(int index, SplittableRandom random) {
    Map<StringData, StringData> labels = new HashMap<>();
    IntStream.range(0, random.nextInt(4))
        .forEach(key -> labels.put(text("key" + key), text("value" + random.nextInt(100))));
    return new Object[] {
      (long) index,
      GenericRowData.of(
          text(TYPES.get(random.nextInt(5))),
          random.nextInt(20),
          GenericRowData.of(random.nextInt(4) * 640, random.nextInt(4) * 480)),
      new GenericArrayData(
          IntStream.range(0, random.nextInt(6))
              .mapToObj(_ -> text("tag" + random.nextInt(300)))
              .toArray()),
      new GenericArrayData(
          IntStream.range(0, random.nextInt(1, 5))
              .mapToObj(
                  _ -> GenericRowData.of(random.nextLong(50_000), random.nextInt(10_000) / 100.0))
              .toArray()),
      new GenericMapData(labels)
    };
  }

  private static List<RowData> flights(String file) {
    List<RowData> rows = new ArrayList<>();
    try (ParquetReader<Group> reader =
        ParquetReader.builder(new GroupReadSupport(), new org.apache.hadoop.fs.Path(file))
            .build()) {
      for (Group flight = reader.read(); flight != null; flight = reader.read()) {
        rows.add(
            GenericRowData.of(
                flight.getLong("delay", 0),
                TimestampData.fromEpochMillis(flight.getLong("date", 0) / 1000),
                flight.getLong("distance", 0),
                text(flight.getString("origin", 0)),
                text(flight.getString("destination", 0))));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows;
  }

  /**
   * Returns words in Latin, Cyrillic and Chinese script, and a number that makes the text unique.
   */
  private static String words(SplittableRandom random, int count) {
    var text = new StringBuilder().append(random.nextLong());
    for (int i = 0; i < count; i++) {
      var word = new SplittableRandom(random.nextInt(1 + random.nextInt(5000)));
      int alphabet = List.of(0x61, 0x61, 0x430, 0x4E00).get(word.nextInt(4));
      text.append(' ');
      word.ints(word.nextInt(2, 7), 0, 26)
          .forEach(letter -> text.appendCodePoint(alphabet + letter));
    }
    return text.toString();
  }

  private static String columns(int count, List<String> types) {
    return IntStream.range(0, count)
        .mapToObj(column -> "c" + column + " " + types.get(column % types.size()))
        .collect(joining(", "));
  }

  private static StringData text(String text) {
    return StringData.fromString(text);
  }
}
