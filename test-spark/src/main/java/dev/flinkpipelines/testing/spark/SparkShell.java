package dev.flinkpipelines.testing.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import scala.Option;

/**
 * Runs one SQL statement for each line of input. It answers with a line {@code row <JSON>} for each
 * row, and then {@code done} or {@code failed <message>}.
 */
public final class SparkShell {
  /** Spark's SQL has no statement for this. */
  private static final Pattern CHECKPOINT = Pattern.compile("CHECKPOINT '(.+)' AT (\\d+)");

  private SparkShell() {}

  private static SparkSession session(int threads) throws IOException {
    SparkSession spark =
        SparkSession.builder()
            .master("local[" + threads + "]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .config("spark.sql.warehouse.dir", Files.createTempDirectory("warehouse").toString())
            .config("spark.sql.session.timeZone", "UTC")
            .config("spark.sql.shuffle.partitions", threads)
            .config("spark.databricks.delta.snapshotPartitions", threads)
            .config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
            .config(
                "spark.sql.catalog.spark_catalog",
                "org.apache.spark.sql.delta.catalog.DeltaCatalog")
            .getOrCreate();
    spark.sparkContext().setLogLevel("ERROR");
    return spark;
  }

  /** Answers one line. */
  interface Handler {
    List<String> answer(SparkSession spark, String line) throws Exception;
  }

  public static void main(String[] arguments) throws IOException {
    serve(SparkShell::run);
  }

  private static List<String> run(SparkSession spark, String statement) {
    Matcher checkpoint = CHECKPOINT.matcher(statement);
    if (!checkpoint.matches()) {
      return spark.sql(statement).toJSON().collectAsList();
    }
    DeltaLog log = DeltaLog.forTable(spark, checkpoint.group(1));
    log.update(false, Option.empty(), Option.empty());
    log.createCheckpointAtVersion(Long.parseLong(checkpoint.group(2)));
    return List.of();
  }

  static void serve(Handler handler) throws IOException {
    SparkSession spark = session(2);
    var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    var out = new PrintStream(System.out, true, UTF_8);
    out.println("ready");
    for (String statement = in.readLine(); statement != null; statement = in.readLine()) {
      try {
        handler.answer(spark, statement).forEach(row -> out.println("row " + row));
        out.println("done");
      } catch (Exception e) {
        out.println("failed " + e.toString().replace('\n', ' '));
      }
    }
    Runtime.getRuntime().halt(0);
  }
}
