package dev.flinkpipelines.examples.recipes;

import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;

import dev.flinkpipelines.Pipeline;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.TextLineInputFormat;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Loads the files of orders that have come since the last run, and brings the totals up to date.
 */
public final class NightlyLoad {
  private NightlyLoad() {}

  public static void run(
      Pipeline pipeline, StreamExecutionEnvironment env, String inbox, String lake)
      throws Exception {
    FileSource<String> files =
        FileSource.forRecordStreamFormat(new TextLineInputFormat(), new Path(inbox)).build();
    pipeline.tables(lake);

    pipeline.streamingTable("orders");
    pipeline.appendFlow(
        "load", "orders", env.fromSource(files, noWatermarks(), "inbox").map(Order::parse));
    pipeline.materializedView(
        "totals", "SELECT customer, SUM(amount) AS total FROM orders GROUP BY customer");

    pipeline.runAvailable();
  }
}
