package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.custom.internal.codec.ArrayInput;
import dev.flinkpipelines.custom.internal.codec.Codec;
import dev.flinkpipelines.delta.internal.parquet.ParquetFile;
import dev.flinkpipelines.delta.internal.parquet.ParquetWriters;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.SchemaMatch;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.internal.row.JsonWriter;
import dev.flinkpipelines.row.RowMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/** JMH's benchmarks of the writers alone, with no job and no disk. An operation is one row. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(Writers.ROWS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(1)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class Writers {
  static final int ROWS = 250_000;

  private static final int CHUNK_BYTES = 2 << 20;

  @Param("records")
  public String cell;

  private ElementPool pool;
  private TypeInformation<?> type;
  private RowType columns;
  private MapFunction<Object, RowData> byHand;

  @Setup
  public void makeElements() {
    Cell chosen =
        Cell.matrix(Optional.empty(), false).stream()
            .filter(any -> any.name().equals(cell))
            .findAny()
            .orElseThrow();
    pool = new ElementPool(chosen.data(), chosen.elements());
    type = chosen.elements().type(chosen.data().type());
    columns = RowMapper.of(type).type();
    byHand = chosen.elements().byHand();
    System.gc();
  }

  @Benchmark
  public void parquetOurs(Blackhole sink) throws IOException {
    var layout = new TableLayout(DeltaTypes.schemaOf(columns), List.of(), Map.of(), Set.of());
    try (var writers =
        new ParquetWriters(
            SchemaMatch.of(layout, columns).file(), CompressionCodecName.SNAPPY, () -> 16 << 20)) {
      ParquetFile file = writers.open(OutputStream::nullOutputStream);
      for (int i = 0; i < ROWS; i++) {
        file.write(pool.get(i));
      }
      file.finish(sink::consume);
      writers.await();
    }
  }

  @Benchmark
  public void parquetFlinks() throws Exception {
    BulkWriter<RowData> file = DeltaContenders.parquet(columns).create(new Nowhere());
    for (int i = 0; i < ROWS; i++) {
      file.addElement(byHand.map(pool.get(i)));
    }
    file.finish();
  }

  @Benchmark
  public void jsonOurs(Blackhole sink) throws IOException {
    var json = JsonWriter.ofElements(type, _ -> false);
    for (int i = 0; i < ROWS; i++) {
      sink.consume(json.object(pool.get(i)));
    }
  }

  @Benchmark
  public void jsonFlinks(Blackhole sink) throws Exception {
    SerializationSchema<RowData> json = KafkaContenders.flinkJson(columns);
    json.open(null);
    for (int i = 0; i < ROWS; i++) {
      sink.consume(json.serialize(byHand.map(pool.get(i))));
    }
  }

  @Benchmark
  public void spillOurs(Blackhole sink) throws IOException {
    writeAndRead(Codec.of(type.createSerializer(new SerializerConfigImpl())), sink);
  }

  @Benchmark
  public void spillFlinks(Blackhole sink) throws IOException {
    writeAndRead(Codec.delegatingTo(type.createSerializer(new SerializerConfigImpl())), sink);
  }

  private void writeAndRead(Codec codec, Blackhole sink) throws IOException {
    var chunk = new DataOutputSerializer(2 * CHUNK_BYTES);
    for (int written = 0, read = 0; written < ROWS; chunk.clear()) {
      while (written < ROWS && chunk.length() < CHUNK_BYTES) {
        codec.write(pool.get(written++), chunk);
      }
      for (var in = new ArrayInput(chunk.getSharedBuffer(), 0); read < written; read++) {
        sink.consume(codec.read(in));
      }
    }
  }

  private static final class Nowhere extends FSDataOutputStream {
    private long position;

    @Override
    public void write(int value) {
      position++;
    }

    @Override
    public void write(byte[] bytes, int from, int count) {
      position += count;
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void flush() {}

    @Override
    public void sync() {}

    @Override
    public void close() {}
  }
}
