package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.delta.DeltaSink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.formats.parquet.row.ParquetRowDataBuilder;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.impl.ColumnReadStoreImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.DummyRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.schema.MessageType;

/** The ways to get rows into Parquet files with Snappy, commits included. */
final class DeltaContenders {
  private DeltaContenders() {}

  static List<Contender> all(Optional<Spark> spark) {
    List<Contender> contenders =
        new ArrayList<>(
            List.of(
                new Contender(
                    "ours", Contender.Role.OURS, DeltaContenders::ours, DeltaContenders::readBack),
                new Contender(
                    "FileSink",
                    Contender.Role.PEER,
                    DeltaContenders::fileSink,
                    DeltaContenders::readBack),
                new Contender(
                    "Kernel's writer",
                    Contender.Role.PEER,
                    DeltaContenders::kernel,
                    DeltaContenders::readBack),
                Contender.discard()));
    spark.ifPresent(engine -> {
      contenders.add(
          new Contender(
              "Spark",
              Contender.Role.PEER,
              (workload, folder) ->
                  engine.stream(
                      workload,
                      folder,
                      "delta",
                      table(folder),
                      workload.cell().data().partitionBy().orElse("")),
              DeltaContenders::readBack));
      contenders.add(engine.discard());
    });
    return contenders;
  }

  static String table(Path folder) {
    return folder.resolve("table").toString();
  }

  static void ours(Workload workload, Path folder) throws Exception {
    DeltaSink sink = DeltaSink.path(table(folder));
    workload.cell().data().partitionBy().ifPresent(sink::partitionBy);
    workload.run(folder, pipeline -> pipeline.createSink("out", sink.build()));
  }

  private static void kernel(Workload workload, Path folder) throws Exception {
    var sink =
        KernelSink.create(table(folder), workload.columns(), workload.cell().data().partitionBy());
    workload.runPeer(folder, env -> workload.rowData(env).sinkTo(sink));
  }

  /** Returns Flink's own Parquet writer, set up to write what we do. */
  static BulkWriter.Factory<RowData> parquet(RowType columns) {
    var hadoop = new org.apache.hadoop.conf.Configuration(false);
    hadoop.set("parquet.compression", "SNAPPY");
    // Flink's default is INT96, which is slower and larger than the microseconds that Delta holds.
    hadoop.setBoolean("parquet.write.int64.timestamp", true);
    hadoop.set("parquet.timestamp.time.unit", "micros");
    return ParquetRowDataBuilder.createWriterFactory(columns, hadoop, true);
  }

  private static void fileSink(Workload workload, Path folder) throws Exception {
    int partition =
        workload.cell().data().partitionBy().map(workload.columns()::getFieldIndex).orElse(-1);
    FileSink<RowData> sink =
        FileSink.forBulkFormat(
                new org.apache.flink.core.fs.Path(table(folder)), parquet(workload.columns()))
            .withBucketAssigner(new Buckets(partition))
            .build();
    workload.runPeer(folder, env -> workload.rowData(env).sinkTo(sink));
  }

  private static final class Buckets extends BasePathBucketAssigner<RowData> {
    private static final long serialVersionUID = 1L;

    private final int column;

    Buckets(int column) {
      this.column = column;
    }

    @Override
    public String getBucketId(RowData row, Context context) {
      return column < 0 ? "" : "shard=" + row.getInt(column);
    }
  }

  /** Adds up the first column of every finished Parquet file, with parquet-java. */
  static Contender.Output readBack(Workload workload, Path folder) throws IOException {
    List<Path> files;
    try (Stream<Path> all = Files.walk(Path.of(table(folder)))) {
      files =
          all.filter(file ->
                  file.getFileName().toString().matches("(part-|\\p{XDigit}{8}-).*")
                      && Files.isRegularFile(file))
              .toList();
    }
    var tally = new Tally.Counter();
    long bytes = 0;
    ParquetReadOptions options =
        ParquetReadOptions.builder(new PlainParquetConfiguration()).build();
    for (Path file : files) {
      bytes += Files.size(file);
      try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file), options)) {
        var first = new MessageType("first", reader.getFileMetaData().getSchema().getType(0));
        reader.setRequestedSchema(first);
        for (PageReadStore group = reader.readNextRowGroup();
            group != null;
            group = reader.readNextRowGroup()) {
          ColumnReader column =
              new ColumnReadStoreImpl(
                      group, new DummyRecordConverter(first).getRootConverter(), first, "")
                  .getColumnReader(first.getColumns().get(0));
          long sum = 0;
          for (long row = 0; row < group.getRowCount(); row++, column.consume()) {
            sum += column.getLong();
          }
          tally.add(group.getRowCount(), sum);
        }
      }
    }
    return new Contender.Output(Optional.of(tally.take()), bytes);
  }
}
