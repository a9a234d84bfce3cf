package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static dev.flinkpipelines.e2e.Table.column;
import static dev.flinkpipelines.e2e.Table.struct;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.internal.commit.Commits;
import java.io.File;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Delta tables on local disk: element types, schemas, options and the log. */
public class DeltaITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("a table %20é"));

  public record Address(String city, int zip) {}

  record Customer(
      long id,
      LocalDate since,
      Instant seen,
      BigDecimal balance,
      List<String> tags,
      Map<String, Address> homes) {}

  public record Small(long id, Address address) {}

  /** A POJO. */
  public static class Bean {
    public String name = "n";
    public LocalDateTime at = LocalDateTime.of(1969, 12, 31, 23, 59, 59, 999_999_999);
  }

  private <T> String written(DeltaSink sink, TypeInformation<T> type, T element) throws Exception {
    rig.write(sink.build(), env -> env.fromData(List.of(element), type));
    return table.rows().toString();
  }

  private String writeSmall(DeltaSink sink, long id) throws Exception {
    return written(sink, TypeInformation.of(Small.class), new Small(id, new Address("Oslo", 1)));
  }

  @Test
  void aRecordThatIsNotPublicWorks() throws Exception {
    rig.write(
        table.sink().build(),
        env ->
            env.fromSequence(7, 7)
                .map(id ->
                    new Customer(
                        id,
                        LocalDate.of(2001, 2, 3),
                        Instant.EPOCH,
                        new BigDecimal("1.5"),
                        Arrays.asList("a", null),
                        Map.of("k", new Address(null, 1)))));
    assertThat(table.rows())
        .hasToString(
            "[{id=7, since=2001-02-03, seen=1970-01-01T00:00:00Z, balance=1.500000000000000000,"
                + " tags=[a, null], homes={k={city=null, zip=1}}}]");
    assertThat(table.actions("protocol"))
        .hasToString("[{\"minReaderVersion\":1,\"minWriterVersion\":2}]");
  }

  @Test
  void aPojoWorks() throws Exception {
    assertThat(written(table.sink(), TypeInformation.of(Bean.class), new Bean()))
        .isEqualTo("[{name=n, at=1969-12-31T23:59:59.999999}]");
  }

  @Test
  void aRowWorks() throws Exception {
    assertThat(
            written(
                table.sink(),
                Types.ROW_NAMED(
                    new String[] {"id", "inner"}, Types.INT, Types.ROW(Types.LOCAL_DATE)),
                Row.of(1, Row.of(LocalDate.EPOCH))))
        .isEqualTo("[{id=1, inner={f0=1970-01-01}}]");
  }

  @Test
  void stringsAndBytesAreOneColumnNamedValue() throws Exception {
    written(table.sink(), Types.STRING, "é");
    assertThat(written(table.sink(), Commits.messageType(), "é".getBytes(UTF_8)))
        .isEqualTo("[{value=é}, {value=é}]");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void oneRowObjectThatIsMutatedBetweenWritesGivesDistinctRows(boolean objectReuse)
      throws Exception {
    var row = new GenericRowData(2);
    Shared<GenericRowData> shared = Shared.of(row);
    byte[] text = new byte[1];
    rig.parallelism = 1;
    rig.set("pipeline.object-reuse", "" + objectReuse)
        .write(
            table.sink().partitionBy("part").build(),
            env ->
                env.fromSequence(0, 99)
                    .map(
                        n -> {
                          text[0] = (byte) ('a' + n % 3);
                          shared.get().setField(0, n);
                          shared.get().setField(1, StringData.fromBytes(text));
                          return shared.get();
                        },
                        InternalTypeInfo.of(
                            RowType.of(
                                new LogicalType[] {new BigIntType(), VarCharType.STRING_TYPE},
                                new String[] {"value", "part"}))));
    assertThat(table.numbers()).isEqualTo(numbers(100));
    assertThat(table.rows())
        .allSatisfy(read ->
            assertThat(read.get("part"))
                .isEqualTo(Character.toString('a' + (int) ((Long) read.get("value") % 3))));
  }

  @Test
  void whenAFileCannotBeWrittenTheCheckpointFailsAndItsRowsAreReplayed() throws Exception {
    var feed = new Feed();
    rig.parallelism = 1;
    rig.set("execution.checkpointing.tolerable-failed-checkpoints", "100")
        .define(
            table.sink().partitionBy("f1").build(),
            env ->
                feed.in(env)
                    .map(
                        n -> Row.of(n, "p"),
                        Types.ROW_NAMED(new String[] {"value", "f1"}, Types.LONG, Types.STRING)));
    rig.start();
    feed.upTo(10).awaitRead();
    // Nothing can be created in this folder, even by root.
    Path blocked = Files.createSymbolicLink(Path.of(table.path(), "f1=p"), Path.of("/proc"));
    assertThatThrownBy(() -> rig.checkpoint(feed)).isInstanceOf(ExecutionException.class);
    Files.delete(blocked);
    feed.end();
    rig.run.awaitTermination();
    assertThat(table.numbers()).isEqualTo(numbers(10));
  }

  @Test
  void columnsMatchByNameInAnyCaseAndOrderAndAreCast() throws Exception {
    table.define(
        Map.of(),
        column(
            "ADDRESS",
            struct(
                column("street", "string"),
                column("Zip", "string"),
                column("city", "string", false, "{}"))),
        column("note", "string"),
        column("Id", "short"));
    assertThat(writeSmall(table.sink(), 7))
        .isEqualTo("[{ADDRESS={street=null, Zip=1, city=Oslo}, note=null, Id=7}]");
    assertRefused(() -> writeSmall(table.sink(), 40_000))
        .hasMessageStartingWith(
            "Flow 'rows' cannot write to sink 'out': a value of column 'Id' overflows SMALLINT.");
    assertRefused(() ->
            written(
                table.sink(), TypeInformation.of(Small.class), new Small(1, new Address(null, 1))))
        .hasMessageContaining("column 'ADDRESS.city' is NOT NULL");
    assertThat(table.rows()).hasSize(1);
  }

  @Test
  void extraColumnsAreRefusedOrMergedWithoutChangingTheProtocol() throws Exception {
    table.define(
        Map.of(), column("address", struct(column("city", "string"))), column("ids", "long"));
    assertRefused(() -> writeSmall(table.sink(), 1))
        .hasMessageContainingAll(
            "no column 'id', 'address.zip'", "Did you mean 'ids'?", "mergeSchema");
    assertThat(writeSmall(table.sink().mergeSchema(), 1))
        .isEqualTo("[{address={city=Oslo, zip=1}, ids=null, id=1}]");
    assertThat(table.actions("protocol")).hasSize(1);
    assertRefused(
            () -> written(table.sink().mergeSchema(), TypeInformation.of(Bean.class), new Bean()))
        .hasMessageContainingAll("'at'", "protocol");
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "name", "id"})
  void flowsWithDifferentColumnsShareATable(String mapping) throws Exception {
    rig.define(
        table.sink().mergeSchema().option("delta.columnMapping.mode", mapping).build(),
        env -> env.fromSequence(0, 9));
    rig.pipeline.appendFlow("small", "out", rig.env.fromData(new Small(1, new Address("Oslo", 1))));
    rig.pipeline.appendFlow("addresses", "out", rig.env.fromData(new Address("Rome", 2)));
    rig.pipeline.run();
    assertThat(table.rows())
        .hasSize(12)
        .allSatisfy(
            row -> assertThat(row).containsOnlyKeys("value", "id", "address", "city", "zip"))
        .anySatisfy(row -> assertThat(row).containsEntry("city", "Rome"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          x | {"delta.generationExpression":"hash(value)"} | the function 'hash'
          x | {"delta.identity.start":1} | identity column
          x | {"delta.invariants":"{}"} | the invariant on 'other'
          x | {"CURRENT_DEFAULT":"1"} | default value
          """)
  void aTableWithARuleThatIsNotEnforcedIsNeverWritten(
      String property, String metadata, String named) throws Exception {
    table.define(
        Map.of(property, "value > 0"),
        column("value", "long"),
        column("other", "long", true, metadata));
    assertRefused(() -> written(table.sink(), Types.LONG, 1L)).hasMessageContaining(named);
    assertThat(table.version()).isZero();
  }

  @Test
  void aVarcharLimitIsEnforced() throws Exception {
    table.define(
        Map.of(),
        column("value", "string", true, "{\"__CHAR_VARCHAR_TYPE_STRING\":\"varchar(3)\"}"));
    assertThat(written(table.sink(), Types.STRING, "a😀c  ")).isEqualTo("[{value=a😀c}]");
    assertRefused(() -> written(table.sink(), Types.STRING, "abcd"))
        .hasMessageContaining("limit of 3 characters");
  }

  @Test
  void anotherWritersCompatibleChangeIsCarriedOnAndAnIncompatibleOneStopsTheJob() throws Exception {
    var feed = new Feed();
    table.define(Map.of(), column("value", "long"));
    rig.define(table.sink().build(), feed::in);
    rig.start();
    feed.upTo(10).awaitRead();
    table.define(Map.of(), column("added", "string"), column("value", "long"));
    rig.checkpoint();
    table.awaitNumbers(10);

    feed.upTo(20).awaitRead();
    table.define(Map.of(), column("value", "string"));
    long version = table.version();
    rig.checkpoint();
    assertRefused(rig.run::awaitTermination)
        .hasMessageContainingAll("another writer changed the table", "'value' is now string");
    assertThat(table.version()).isEqualTo(version);
  }

  @Test
  void partitioningMustAgreeWithTheTableAndIsTakenFromItOtherwise() throws Exception {
    writeSmall(table.sink().partitionBy("ID"), 1);
    assertThat(writeSmall(table.sink(), 2)).contains("id=2");
    assertThat(new File(table.path()).list()).contains("id=1", "id=2");
    assertRefused(() ->
            written(
                table.sink().partitionBy("city"),
                TypeInformation.of(Address.class),
                new Address("", 1)))
        .hasMessageContaining("is partitioned by [id]");
  }

  @Test
  void optionsReachTheFilesAndTheLog() throws Exception {
    rig.parallelism = 1;
    rig.write(
        table
            .sink()
            .compression("ZSTD")
            .maxRecordsPerFile(4)
            .userMetadata("a \"note\"")
            .option("delta.appendOnly", "true")
            .option("delta.dataSkippingStatsColumns", "`Address`.zip")
            .build(),
        env ->
            env.fromSequence(0, 9).map(id -> new Small(id, new Address("Oslo", (int) (id % 4)))));
    assertThat(table.rows()).hasSize(10);
    assertThat(table.actions("add"))
        .hasSize(3)
        .allSatisfy(add -> assertThat(add.get("path").asText()).endsWith(".zstd.parquet"));
    assertThat(table.actions("add").get(0).get("stats").asText())
        .isEqualTo(
            "{\"numRecords\":4,\"minValues\":{\"address\":{\"zip\":0}},\"maxValues\":{\"address\":{\"zip\":3}},\"nullCount\":{\"address\":{\"zip\":0}}}");
    assertThat(table.actions("commitInfo").get(1).toString())
        .contains("\"userMetadata\":\"a \\\"note\\\"\"", "\"isBlindAppend\":true");
    assertThat(table.actions("metaData").get(0).at("/configuration/delta.appendOnly").asText())
        .isEqualTo("true");
  }

  @Test
  void aLaterJobDoesNotNeedTheClassLoaderOfAnEarlierOne() throws Exception {
    var later = new Table(rig.path("later"));
    rig.write(table.sink().compression("gzip").build(), env -> env.fromSequence(0, 9));
    // Hadoop does this when it first meets S3.
    org.apache.hadoop.conf.Configuration.reloadExistingConfigurations();
    rig.write(later.sink().compression("gzip").build(), env -> env.fromSequence(0, 9));
    assertThat(later.numbers()).isEqualTo(numbers(10));
  }

  @Test
  void filesRollBySize() throws Exception {
    rig.parallelism = 1;
    rig.write(
        table.sink().targetFileSize(MemorySize.parse("1 mb")).build(),
        env -> env.fromSequence(0, 999_999).map(n -> new SplittableRandom(n).nextLong()));
    assertThat(table.actions("add"))
        .hasSizeBetween(6, 9)
        .allSatisfy(add -> assertThat(add.get("size").asLong()).isLessThan(1_500_000));
  }

  @Test
  void clusteringByPartitionGivesEachPartitionOneFile() throws Exception {
    rig.parallelism = 4;
    rig.set("execution.checkpointing.unaligned.enabled", "true")
        .write(
            table.sink().partitionBy("zip").clusterByPartition().build(),
            env -> env.fromSequence(0, 999).map(n -> new Address("c", (int) (n % 10))));
    assertThat(table.actions("add")).hasSize(10);
    assertThat(table.rows()).hasSize(1000);
  }

  @Test
  void theLogIsCheckpointedAndCleanedAndAnExpiredTransactionDoesNoHarm() throws Exception {
    var feed = new Feed();
    DeltaSink sink =
        table
            .sink()
            .option("delta.checkpointInterval", "3")
            .option("delta.logRetentionDuration", "interval 1 seconds")
            .option("delta.setTransactionRetentionDuration", "interval 0 seconds");
    var rows = new AtomicLong();
    for (int run = 0; run < 2; run++) {
      rig.define(sink.build(), feed::in);
      rig.start();
      String expired = "%020d".formatted(rows.get() + 15);
      eventually(() -> {
        rig.checkpoint(feed.upTo(rows.incrementAndGet()));
        assertThat(table.log())
            .contains("_last_checkpoint")
            .anyMatch(name -> name.endsWith(".crc"))
            .noneMatch(name -> name.compareTo(expired) < 0);
      });
      rig.run.stop();
    }
    assertThat(table.numbers()).isEqualTo(numbers(rows.get()));
  }

  @Test
  void wrongOptionsAndColumnsAreReportedBeforeSubmission() {
    rig.define()
        .createSink(
            "out",
            "delta",
            Map.of(
                "path",
                "x",
                "tableName",
                "a.b",
                "mergeschema",
                "yes",
                "partitionBy",
                "twin,nested"));
    rig.pipeline.appendFlow(
        "rows",
        "out",
        rig.env.fromData(
            Types.ROW_NAMED(
                new String[] {"id", "ID", "nested"}, Types.INT, Types.INT, Types.ROW(Types.INT)),
            Row.of(1, 1, null)));
    assertRefused(rig.pipeline::validate)
        .hasMessageContainingAll(
            "exactly one of the options",
            "catalog.uri",
            "catalog.schema.table",
            "true or false",
            "only in letter case",
            "no column 'twin'",
            "single values");
  }

  @ParameterizedTest
  @CsvSource({
    "ftp://127.0.0.1/table, cannot be trusted",
    "gs://bucket/table, gcs-connector",
    "/dev/null/table, storage cannot be used"
  })
  void aStoreThatCannotServeIsNamed(String path, String problem) {
    assertRefused(() -> written(DeltaSink.path(path), Types.LONG, 1L))
        .hasMessageContaining(problem);
  }

  @Test
  void aNestedFieldThatTheFlowLacksMayBeDroppedWhileRowsArePending() throws Exception {
    record Inner(long a) {}
    record Outer(Inner s) {}
    var nested = new Table(rig.path("nested"));
    nested.define(
        Map.of(),
        Table.column("s", Table.struct(Table.column("a", "long"), Table.column("b", "long"))));
    var rows = new Feed();
    rig.define(nested.sink().build(), env -> rows.in(env).map(n -> new Outer(new Inner(n))));
    rig.start();
    rig.commit(rows, 2);
    rows.upTo(4).awaitRead();
    nested.define(Map.of(), Table.column("s", Table.struct(Table.column("a", "long"))));
    rows.end();
    rig.run.awaitTermination();
    assertThat(nested.rows()).hasSize(4);
  }
}
