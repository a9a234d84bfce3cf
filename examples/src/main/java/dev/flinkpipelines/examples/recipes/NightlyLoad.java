package dev.flinkpipelines.examples.recipes;

import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;

import dev.flinkpipelines.Pipeline;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.TextLineInputFormat;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Loads the files of orders that have come since the last run, and updates the totals. */
public final class NightlyLoad {
  private NightlyLoad() {}

  /** Takes the folder into which files come, and one for the pipeline. */
  public static void main(String[] arguments) throws Exception {
    var env = StreamExecutionEnvironment.getExecutionEnvironment();
    var files =
        FileSource.forRecordStreamFormat(new TextLineInputFormat(), new Path(arguments[0])).build();
    var lines = env.fromSource(files, noWatermarks(), "inbox").filter(line -> !line.isBlank());
    var pipeline = Pipeline.create("nightly", env);
    pipeline.storage(arguments[1] + "/storage").tables(arguments[1] + "/tables");

    pipeline.streamingTable("orders");
    pipeline.appendFlow("load", "orders", lines.map(Order::parse));
    pipeline.materializedView(
        "totals", "SELECT customer, SUM(amount) AS total FROM orders GROUP BY customer");

    System.out.println(pipeline.runAvailable());
  }
}
