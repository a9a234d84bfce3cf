package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import java.util.List;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.RowData;

/** The ways to get the same rows into the same Delta sink, to show what each costs. */
final class FlowContenders {
  private interface Program {
    void run(
        StreamExecutionEnvironment env, Pipeline pipeline, DataStream<RowData> rows, String table)
        throws Exception;
  }

  private FlowContenders() {}

  static List<Contender> all() {
    return List.of(
        new Contender(
            "ours", Contender.Role.OURS, DeltaContenders::ours, DeltaContenders::readBack),
        contender(
            "with an expectation",
            (env, pipeline, rows, table) -> {
              pipeline
                  .appendFlow("rows", "out", rows)
                  .expectOrDrop("known", row -> row.getLong(0) >= 0);
              pipeline.run();
            }),
        contender(
            "query as a flow",
            (env, pipeline, rows, table) -> {
              pipeline.appendFlow(
                  "rows", "out", withView(env, rows).sqlQuery("SELECT * FROM input"));
              pipeline.run();
            }),
        contender(
            "INSERT INTO",
            (env, pipeline, rows, table) -> {
              StreamTableEnvironment sql = withView(env, rows);
              sql.from("input")
                  .executeInsert(
                      TableDescriptor.forConnector("pipelines")
                          .option("format", "delta")
                          .option("path", table)
                          .build())
                  .await();
            }));
  }

  private static StreamTableEnvironment withView(
      StreamExecutionEnvironment env, DataStream<RowData> rows) {
    var sql = StreamTableEnvironment.create(env);
    sql.createTemporaryView("input", rows);
    return sql;
  }

  private static Contender contender(String name, Program program) {
    return new Contender(
        name,
        Contender.Role.PEER,
        (workload, folder) -> {
          StreamExecutionEnvironment env = workload.environment();
          Pipeline pipeline =
              Pipeline.create("benchmark", env).storage(folder.resolve("pipeline").toString());
          pipeline.createSink("out", DeltaSink.path(DeltaContenders.table(folder)).build());
          program.run(env, pipeline, workload.rowData(env), DeltaContenders.table(folder));
        },
        DeltaContenders::readBack);
  }
}
