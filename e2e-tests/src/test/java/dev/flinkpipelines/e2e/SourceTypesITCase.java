package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.delta.DeltaSource;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple1;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table's rows as each kind of element. */
class SourceTypesITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));

  private <T> List<T> read(Class<T> type) throws Exception {
    return rig.read(DeltaSource.of(table.options("versionAsOf=latest"), type));
  }

  private static List<Row> sorted(List<Row> rows) {
    return rows.stream().sorted(Comparator.comparing(row -> row.<Long>getFieldAs("id"))).toList();
  }

  @ParameterizedTest
  @ValueSource(classes = {Row.class, RowData.class})
  void aCopyThroughRowsHasEveryTypeAndValueOfTheOriginal(Class<?> type) throws Exception {
    rig.write(
        table.sink().partitionBy("text", "instant", "d2").build(),
        env -> EveryType.rows(env, EveryType.COLUMNS));
    var copy = new Table(rig.path("copy"));
    rig.write(
        copy.sink().build(),
        env ->
            env.fromSource(
                DeltaSource.of(table.options("versionAsOf=latest"), type),
                noWatermarks(),
                "table"));
    assertThat(copy.actions("metaData").getFirst().get("schemaString"))
        .isEqualTo(table.actions("metaData").getFirst().get("schemaString"));

    List<Row> rows =
        sorted(rig.read(DeltaSource.of(copy.options("versionAsOf=latest"), Row.class)));
    assertThat(rows).hasSize(EveryType.ROWS);
    for (EveryType.Column column : EveryType.COLUMNS) {
      for (int i = 0; i < rows.size(); i++) {
        Object value = rows.get(i).getField(column.name());
        assertThat(
                Row.of(value instanceof Row nested ? Row.project(nested, new int[] {0, 1}) : value))
            .as(column.name())
            .isEqualTo(Row.of(column.in(i).java()));
      }
    }
  }

  enum Size {
    SMALL,
    LARGE
  }

  record Line(String item, int count, Size size) {}

  record Order(
      long id,
      LocalDate day,
      Instant at,
      UUID token,
      Optional<String> note,
      List<Line> lines,
      Map<String, Set<Integer>> tags,
      Integer rating,
      String size) {}

  private static final Order ORDER =
      new Order(
          1,
          LocalDate.of(2020, 1, 2),
          Instant.ofEpochSecond(5, 6000),
          new UUID(1, 2),
          Optional.empty(),
          List.of(new Line("tea", 2, Size.LARGE)),
          Map.of("k", Set.of(3)),
          null,
          "HUGE");

  private void writeOrder() throws Exception {
    rig.write(table.sink().build(), env -> env.fromSequence(0, 0).map(_ -> ORDER));
  }

  public static final class Summary {
    public record Count(double count) {}

    public BigDecimal iD;
    private LocalDateTime day;
    public Count[] lines;
  }

  @Test
  void recordsComeBackAndAPojoTakesSomeColumnsWidened() throws Exception {
    writeOrder();
    assertThat(read(Order.class)).containsExactly(ORDER);
    assertThat(read(Summary.class))
        .singleElement()
        .satisfies(summary -> {
          assertThat(summary.iD).isEqualTo("1");
          assertThat(summary.day).isEqualTo(ORDER.day().atStartOfDay());
          assertThat(summary.lines).containsExactly(new Summary.Count(2));
        });
    assertThat(
            rig.read(
                DeltaSource.of(
                    table.options("versionAsOf=1"),
                    Types.ROW_NAMED(new String[] {"size"}, Types.STRING))))
        .extracting(row -> row.getField("size"))
        .containsExactly("HUGE");
  }

  @Test
  void aFieldThatCannotHoldItsColumnIsNamed() throws Exception {
    record Narrow(int id) {}
    record Zoneless(LocalDateTime at) {}
    record Primitive(int rating) {}
    record Sized(Size size) {}
    record Flat(String lines) {}
    writeOrder();
    assertRefused(() -> read(Narrow.class))
        .hasMessageContainingAll(table.path(), "column 'id' is BIGINT", "Integer");
    assertRefused(() -> read(Zoneless.class)).hasMessageContaining("column 'at' is TIMESTAMP_LTZ");
    assertRefused(() -> read(Flat.class)).hasMessageContaining("column 'lines' is ARRAY");
    assertRefused(() -> read(Primitive.class))
        .hasMessageContainingAll("column 'rating' is null", "Integer");
    assertRefused(() -> read(Sized.class))
        .hasMessageContaining("column 'size' is not a valid Size")
        .hasMessageNotContaining("HUGE");
  }

  @Test
  void aStructWhoseWantedFieldsAreNewerThanAFileIsStillNullOnlyWhereItWas() throws Exception {
    record Old(List<Integer> first) {}
    record New(String second) {}
    record Before(long id, Old nested) {}
    record After(long id, New nested) {}
    rig.write(
        table.sink().build(),
        env ->
            env.fromSequence(0, 2).map(n -> new Before(n, n == 1 ? null : new Old(List.of(1, 2)))));
    rig.write(
        table.sink().mergeSchema().build(),
        env -> env.fromSequence(3, 3).map(n -> new After(n, new New("x"))));
    assertThat(read(After.class))
        .containsExactlyInAnyOrder(
            new After(0, new New(null)),
            new After(1, null),
            new After(2, new New(null)),
            new After(3, new New("x")));
  }

  public record Pairs(Tuple2<Integer, String> pair) {}

  @Test
  void tuplesComeBackAsElementsAndAsFields() throws Exception {
    var pairs = new Pairs(Tuple2.of(1, "a"));
    rig.write(table.sink().build(), env -> env.fromData(Tuple1.of(pairs)));
    assertThat(
            rig.read(
                DeltaSource.of(
                    table.options("versionAsOf=1"),
                    Types.<Tuple1<Pairs>>TUPLE(Types.POJO(Pairs.class)))))
        .containsExactly(Tuple1.of(pairs));
  }
}
