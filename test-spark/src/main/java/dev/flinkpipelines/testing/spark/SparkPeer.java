package dev.flinkpipelines.testing.spark;

import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.Trigger;

/** Runs Spark's side of the benchmarks. A command is a line of tab-separated words. */
public final class SparkPeer {
  private static final LongAdder ROWS = new LongAdder();
  private static final LongAdder CHECKSUM = new LongAdder();

  private SparkPeer() {}

  public static void main(String[] arguments) throws IOException {
    SparkShell.serve((spark, line) -> {
      String[] words = line.split("\t", -1);
      return words[0].equals("stream")
          ? stream(
              spark, words[1], Integer.parseInt(words[2]), words[3], words[4], words[5], words[6])
          : spark.sql(words[1]).toJSON().collectAsList();
    });
  }

  /** Streams a folder of Parquet files as one micro-batch, which is Spark's fastest way. */
  private static List<String> stream(
      SparkSession spark,
      String input,
      int parallelism,
      String checkpoint,
      String sink,
      String target,
      String detail)
      throws Exception {
    Dataset<Row> rows =
        spark
            .readStream()
            .schema(spark.read().parquet(input).schema())
            .parquet(input)
            .coalesce(parallelism);
    DataStreamWriter<Row> writer =
        switch (sink) {
          case "delta" ->
              detail.isEmpty()
                  ? rows.writeStream().format(sink).option("path", target)
                  : rows.writeStream().format(sink).option("path", target).partitionBy(detail);
          case "kafka" ->
              rows.selectExpr("to_json(struct(*)) AS value")
                  .writeStream()
                  .format(sink)
                  .option("kafka.bootstrap.servers", target)
                  .option("topic", detail);
          case "foreach-batch" ->
              rows.writeStream()
                  .foreachBatch(
                      (VoidFunction2<Dataset<Row>, Long>)
                          (batch, id) -> batch.foreachPartition(SparkPeer::count));
          default -> rows.writeStream().format(sink);
        };
    writer
        .option("checkpointLocation", checkpoint)
        .trigger(Trigger.AvailableNow())
        .start()
        .awaitTermination();
    return List.of(ROWS.sumThenReset() + " " + CHECKSUM.sumThenReset());
  }

  private static void count(Iterator<Row> rows) {
    long count = 0;
    long sum = 0;
    for (; rows.hasNext(); count++) {
      sum += rows.next().getLong(0);
    }
    ROWS.add(count);
    CHECKSUM.add(sum);
  }
}
