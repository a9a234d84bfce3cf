package dev.flinkpipelines.benchmarks;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;

import dev.flinkpipelines.delta.DeltaSource;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiFunction;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.formats.parquet.ParquetColumnarRowInputFormat;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

/**
 * The ways to read a Delta table, as {@code RowData} or as the cell's records. Every run reads the
 * same files.
 */
final class SourceContenders {
  private static final int FILE_SOURCE_BATCH = 2048;
  private static final Tally.Counter READ = new Tally.Counter();

  private final Path folder;
  private final Map<String, String> tables = new HashMap<>();

  SourceContenders(Path folder) {
    this.folder = folder;
  }

  List<Contender> all(Optional<Spark> spark) {
    List<Contender> contenders =
        new ArrayList<>(
            List.of(
                reading(
                    "ours",
                    Contender.Role.OURS,
                    (workload, env) ->
                        env.fromSource(
                            DeltaSource.of(
                                Map.of("path", table(workload), "versionAsOf", "latest"),
                                workload.cell().elements().type(workload.columns())),
                            noWatermarks(),
                            "ours")),
                reading("FileSource", Contender.Role.PEER, this::fileSource),
                reading(
                    "Kernel's reader",
                    Contender.Role.PEER,
                    (workload, env) ->
                        env.fromData(table(workload))
                            .flatMap(
                                new KernelReader(), InternalTypeInfo.of(workload.columns())))));
    spark.ifPresent(engine ->
        contenders.add(
            new Contender(
                "Spark",
                Contender.Role.PEER,
                (workload, run) ->
                    engine.ask(
                        "read",
                        table(workload),
                        Integer.toString(workload.cell().parallelism()),
                        run.toString()),
                (_, _) -> Contender.Output.NONE)));
    return contenders;
  }

  /** Writes a workload's table. Call it off the clock. */
  void stage(Workload workload) throws Exception {
    Path target = folder.resolve(UUID.randomUUID().toString());
    DeltaContenders.ours(workload, target);
    tables.put(workload.cell().name() + workload.cell().rows(), DeltaContenders.table(target));
  }

  private String table(Workload workload) {
    return requireNonNull(tables.get(workload.cell().name() + workload.cell().rows()));
  }

  private DataStream<?> fileSource(Workload workload, StreamExecutionEnvironment env) {
    var format =
        new ParquetColumnarRowInputFormat<>(
            new org.apache.hadoop.conf.Configuration(false),
            workload.columns(),
            InternalTypeInfo.of(workload.columns()),
            FILE_SOURCE_BATCH,
            true,
            true);
    return env.fromSource(
        FileSource.forBulkFileFormat(format, new org.apache.flink.core.fs.Path(table(workload)))
            .build(),
        noWatermarks(),
        "files");
  }

  private static Contender reading(
      String name,
      Contender.Role role,
      BiFunction<Workload, StreamExecutionEnvironment, DataStream<?>> rows) {
    return new Contender(
        name,
        role,
        (workload, run) -> workload.runPeer(run, env -> count(rows.apply(workload, env))),
        (_, _) -> new Contender.Output(Optional.of(READ.take()), 0));
  }

  private static <T> void count(DataStream<T> rows) {
    rows.sinkTo(
        (Sink<T>)
            _ ->
                new SinkWriter<>() {
                  private long count;
                  private long sum;

                  @Override
                  public void write(T element, Context context) {
                    count++;
                    sum += Elements.id(element);
                  }

                  @Override
                  public void flush(boolean endOfInput) {}

                  @Override
                  public void close() {
                    READ.add(count, sum);
                  }
                });
  }
}
