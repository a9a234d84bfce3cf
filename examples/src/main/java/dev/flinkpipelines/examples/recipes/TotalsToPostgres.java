package dev.flinkpipelines.examples.recipes;

import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;

import dev.flinkpipelines.MicroBatch;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSource;
import java.sql.DriverManager;
import java.util.Map;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** Copies what has changed in a Delta table of totals to PostgreSQL. */
public final class TotalsToPostgres {
  private static final String DELETE = "DELETE FROM totals WHERE customer = ?";
  private static final String INSERT = "INSERT INTO totals VALUES (?, ?)";

  private TotalsToPostgres() {}

  /** Takes the table's path, a JDBC URL and a folder for the pipeline. */
  public static void main(String[] arguments) throws Exception {
    var env = StreamExecutionEnvironment.getExecutionEnvironment();
    var changes = DeltaSource.of(Map.of("path", arguments[0], "readChangeFeed", "true"), Row.class);
    String url = arguments[1];
    var pipeline = Pipeline.create("export", env).storage(arguments[2]);

    pipeline.foreachBatchSink("crm", Row.class, batch -> apply(batch, url));
    pipeline.updateFlow("totals", "crm", env.fromSource(changes, noWatermarks(), "totals"));

    pipeline.runAvailable();
  }

  private static void apply(MicroBatch<Row> batch, String url) throws Exception {
    // On a cluster, JDBC does not find a driver in the job's JAR by itself.
    Class.forName("org.postgresql.Driver");
    try (var database = DriverManager.getConnection(url);
        var delete = database.prepareStatement(DELETE);
        var insert = database.prepareStatement(INSERT)) {
      database.setAutoCommit(false);
      for (Row change : batch) {
        delete.setObject(1, change.getField("customer"));
        delete.executeUpdate();
        if (change.getKind() == RowKind.INSERT || change.getKind() == RowKind.UPDATE_AFTER) {
          insert.setObject(1, change.getField("customer"));
          insert.setObject(2, change.getField("total"));
          insert.executeUpdate();
        }
      }
      database.commit();
    }
  }
}
