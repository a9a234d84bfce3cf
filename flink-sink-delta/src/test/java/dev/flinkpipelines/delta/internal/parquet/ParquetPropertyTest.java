package dev.flinkpipelines.delta.internal.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.SchemaMatch;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.impl.ColumnReadStoreImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.DummyRecordConverter;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Writes random nested rows and has parquet-java read them back. */
class ParquetPropertyTest {
  @TempDir Path folder;

  static LongStream seeds() {
    return LongStream.range(0, 300);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void parquetJavaReadsWhatWasWrittenAndAgreesOnTheStatistics(long seed) throws IOException {
    var random = new RandomRows(seed);
    RowType type = random.schema(3);
    int count = seed % 12 == 0 ? 35_000 : (int) (1 + seed * 7 % 400);
    List<RowData> rows = Stream.generate(() -> random.row(type)).limit(count).toList();
    var binary = new RowDataSerializer(type);
    CompressionCodecName codec =
        List.of(
                CompressionCodecName.SNAPPY,
                CompressionCodecName.SNAPPY,
                CompressionCodecName.ZSTD,
                CompressionCodecName.GZIP,
                CompressionCodecName.UNCOMPRESSED)
            .get((int) (seed % 5));

    ParquetFile.Result written =
        write(
            type,
            codec,
            () ->
                rows.stream()
                    .<RowData>map(row -> seed % 2 == 0 ? row : binary.toBinaryRow(row))
                    .iterator());

    assertThat(written.size()).isEqualTo(Files.size(folder.resolve("file")));
    assertThat(read(type)).isEqualTo(rows.stream().map(row -> expected(row, type)).toList());
    checkStatistics(written);
  }

  @Test
  void aDictionaryThatOutgrowsItsLimitGivesWayToPlainPages() throws IOException {
    RowType type = RowType.of(VarCharType.STRING_TYPE, new BigIntType());
    List<RowData> rows =
        IntStream.range(0, 250_000)
            .<RowData>mapToObj(i ->
                GenericRowData.of(
                    StringData.fromString("value " + (i < 20_000 ? i % 5 : i)),
                    i < 20_000 ? 1L : (long) i))
            .toList();

    ParquetFile.Result written = write(type, CompressionCodecName.SNAPPY, rows);

    assertThat(written.footer().getBlocks().get(0).getColumns())
        .allSatisfy(chunk ->
            assertThat(chunk.getEncodingStats().getDataEncodings())
                .containsExactlyInAnyOrder(Encoding.RLE_DICTIONARY, Encoding.PLAIN));
    assertThat(read(type)).isEqualTo(rows.stream().map(row -> expected(row, type)).toList());
  }

  @Test
  void largeValuesMakeSeveralRowGroups() throws IOException {
    RowType type = RowType.of(new VarBinaryType(VarBinaryType.MAX_LENGTH));
    var random = new Random(1);
    List<RowData> rows =
        Stream.<RowData>generate(
                () -> {
                  byte[] value = new byte[3 << 20];
                  random.nextBytes(value);
                  return GenericRowData.of((Object) value);
                })
            .limit(25)
            .toList();

    assertThat(write(type, CompressionCodecName.SNAPPY, rows).footer().getBlocks())
        .hasSizeGreaterThan(1);
    assertThat(read(type).equals(rows.stream().map(row -> expected(row, type)).toList())).isTrue();
  }

  private ParquetFile.Result write(RowType type, CompressionCodecName codec, Iterable<RowData> rows)
      throws IOException {
    Shape.Struct shape =
        SchemaMatch.of(
                new TableLayout(DeltaTypes.schemaOf(type), List.of(), Map.of(), Set.of()), type)
            .file();
    var result = new AtomicReference<ParquetFile.Result>();
    try (var writers = new ParquetWriters(shape, codec, () -> 32 << 20)) {
      ParquetFile file = writers.open(() -> Files.newOutputStream(folder.resolve("file")));
      for (RowData row : rows) {
        file.write(row);
      }
      file.finish(result::set);
      writers.await();
    }
    return result.get();
  }

  private ParquetFileReader open() throws IOException {
    return ParquetFileReader.open(
        new LocalInputFile(folder.resolve("file")),
        ParquetReadOptions.builder(new PlainParquetConfiguration())
            .usePageChecksumVerification()
            .build());
  }

  private List<Object> read(RowType type) throws IOException {
    List<Object> rows = new ArrayList<>();
    try (ParquetFileReader reader = open()) {
      MessageType schema = reader.getFileMetaData().getSchema();
      for (PageReadStore pages = reader.readNextRowGroup();
          pages != null;
          pages = reader.readNextRowGroup()) {
        RecordReader<Group> records =
            new ColumnIOFactory()
                .getColumnIO(schema)
                .getRecordReader(pages, new GroupRecordConverter(schema));
        for (long i = 0; i < pages.getRowCount(); i++) {
          rows.add(fields(records.read(), type.getChildren()));
        }
      }
    }
    return rows;
  }

  private void checkStatistics(ParquetFile.Result written) throws IOException {
    try (ParquetFileReader reader = open()) {
      MessageType schema = reader.getFileMetaData().getSchema();
      var store =
          new ColumnReadStoreImpl(
              reader.readNextRowGroup(),
              new DummyRecordConverter(schema).getRootConverter(),
              schema,
              "");
      for (ColumnChunkMetaData chunk : written.footer().getBlocks().get(0).getColumns()) {
        ColumnDescriptor descriptor = schema.getColumnDescription(chunk.getPath().toArray());
        ColumnReader column = store.getColumnReader(descriptor);
        Statistics<?> expected = Statistics.createStats(descriptor.getPrimitiveType());
        for (long i = 0; i < chunk.getValueCount(); i++, column.consume()) {
          if (column.getCurrentDefinitionLevel() < descriptor.getMaxDefinitionLevel()) {
            expected.incrementNumNulls();
            continue;
          }
          switch (descriptor.getPrimitiveType().getPrimitiveTypeName()) {
            case BOOLEAN -> expected.updateStats(column.getBoolean());
            case INT32 -> expected.updateStats(column.getInteger());
            case INT64 -> expected.updateStats(column.getLong());
            case FLOAT -> expected.updateStats(column.getFloat());
            case DOUBLE -> expected.updateStats(column.getDouble());
            default -> expected.updateStats(column.getBinary());
          }
        }
        assertThat((Object) chunk.getStatistics())
            .as(chunk.getPath().toDotString())
            .isEqualTo(expected);
      }
    }
  }

  private static List<Object> fields(Group group, List<LogicalType> types) {
    return IntStream.range(0, types.size())
        .mapToObj(
            i -> group.getFieldRepetitionCount(i) == 0 ? null : actual(group, i, types.get(i)))
        .toList();
  }

  private static Object actual(Group group, int field, LogicalType type) {
    if (!type.getChildren().isEmpty()) {
      Group nested = group.getGroup(field, 0);
      return type instanceof RowType
          ? fields(nested, type.getChildren())
          : IntStream.range(0, nested.getFieldRepetitionCount(0))
              .mapToObj(i -> fields(nested.getGroup(0, i), type.getChildren()))
              .toList();
    }
    Object value =
        switch (group.getType().getType(field).asPrimitiveType().getPrimitiveTypeName()) {
          case BOOLEAN -> group.getBoolean(field, 0);
          case INT32 -> BigInteger.valueOf(group.getInteger(field, 0));
          case INT64 -> BigInteger.valueOf(group.getLong(field, 0));
          case FLOAT -> group.getFloat(field, 0);
          case DOUBLE -> group.getDouble(field, 0);
          case FIXED_LEN_BYTE_ARRAY -> new BigInteger(group.getBinary(field, 0).getBytes());
          default -> group.getBinary(field, 0).copy();
        };
    return value;
  }

  private static Object expected(Object value, LogicalType type) {
    List<LogicalType> children = type.getChildren();
    return switch (value) {
      case RowData row ->
          IntStream.range(0, row.getArity())
              .mapToObj(i ->
                  expected(
                      RowData.createFieldGetter(children.get(i), i).getFieldOrNull(row),
                      children.get(i)))
              .toList();
      case ArrayData array ->
          IntStream.range(0, array.size())
              .mapToObj(i -> Arrays.asList(element(array, i, children.get(0))))
              .toList();
      case MapData map ->
          IntStream.range(0, map.size())
              .mapToObj(i ->
                  Arrays.asList(
                      element(map.keyArray(), i, children.get(0)),
                      element(map.valueArray(), i, children.get(1))))
              .toList();
      case DecimalData decimal -> decimal.toBigDecimal().unscaledValue();
      case TimestampData time ->
          BigInteger.valueOf(time.getMillisecond() * 1000 + time.getNanoOfMillisecond() / 1000);
      case StringData text -> Binary.fromConstantByteArray(text.toBytes());
      case byte[] bytes -> Binary.fromConstantByteArray(bytes);
      case Number number when !type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC) ->
          BigInteger.valueOf(number.longValue());
      case null, default -> value;
    };
  }

  private static Object element(ArrayData array, int index, LogicalType type) {
    return expected(ArrayData.createElementGetter(type).getElementOrNull(array, index), type);
  }
}
