package dev.flinkpipelines.delta.internal.sink.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import io.delta.kernel.types.DoubleType;
import io.delta.kernel.types.IntegerType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampType;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.data.TimestampData;
import org.junit.jupiter.api.Test;

class FilePrunerTest {
  private static final TableLayout TABLE =
      new TableLayout(
          new StructType()
              .add("id", LongType.LONG)
              .add("name", StringType.STRING)
              .add("at", TimestampType.TIMESTAMP)
              .add("price", DoubleType.DOUBLE)
              .add("day", IntegerType.INTEGER),
          List.of("day"),
          Map.of(),
          Set.of());

  private static FilePruner pruner(String columns, Object... keys) {
    List<StructField> fields = Stream.of(columns.split(",")).map(TABLE::column).toList();
    return new FilePruner(TABLE, fields, List.of(keys));
  }

  private static TableFile file(String day, String statistics) {
    return TableFile.of(
        new DataFile("file", 1, 0, 1, Collections.singletonMap("day", day), statistics));
  }

  private static TableFile file(String column, String min, String max) {
    return file(
        "1",
        "{\"minValues\":{\"%1$s\":%2$s},\"maxValues\":{\"%1$s\":%3$s}}"
            .formatted(column, min, max));
  }

  @Test
  void aFileIsSkippedExactlyIfNoKeyLiesWithinItsBounds() {
    var random = new Random(1);
    for (int round = 0; round < 300; round++) {
      List<Long> keys = random.longs(3, -20, 20).boxed().toList();
      long min = random.nextLong(-20, 20);
      long max = min + random.nextLong(6);
      assertThat(pruner("id", keys.toArray()).test(file("id", "" + min, "" + max)))
          .as("%s in %d..%d", keys, min, max)
          .isEqualTo(keys.stream().anyMatch(key -> key >= min && key <= max));
    }
  }

  @Test
  void boundsThatAreMissingOrUntrustedSkipNothing() {
    assertThat(pruner("id", 5L))
        .accepts(file("1", "{}"), file("id", "null", "1"), file("id", "\"x\"", "1"));
    assertThat(pruner("price", 5.0)).accepts(file("price", "0.0", "1.0"));
  }

  @Test
  void aMaximumMayHaveBeenCutShort() {
    assertThat(pruner("name", "abcz"))
        .accepts(file("name", "\"a\"", "\"abc\""))
        .rejects(file("name", "\"a\"", "\"abb\""));
    String epoch = "\"1970-01-01T00:00:00.000Z\"";
    assertThat(pruner("at", TimestampData.fromEpochMillis(0, 999_000)))
        .accepts(file("at", epoch, epoch));
    assertThat(pruner("at", TimestampData.fromEpochMillis(2))).rejects(file("at", epoch, epoch));
  }

  @Test
  void textIsOrderedByItsUtf8() {
    assertThat(pruner("name", Character.toString(0x1F600)))
        .accepts(file("name", "\"\\uFF00\"", "\"\\uD83D\\uDE01\""))
        .rejects(file("name", "\"a\"", "\"\\uFF00\""));
  }

  @Test
  void everyColumnOfAKeyMustFitAndAPartitionMayBeNull() {
    assertThat(pruner("id,day", List.of(5L, 1)))
        .accepts(file("id", "0", "9"))
        .rejects(file("id", "6", "9"), file("2", "{}"), file(null, "{}"));
    assertThat(pruner("day", Keys.NULL)).accepts(file(null, "{}")).rejects(file("1", "{}"));
  }
}
