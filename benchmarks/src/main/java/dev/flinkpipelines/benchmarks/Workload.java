package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.row.RowMapper;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

/** A cell's rows, ready in memory, as a source for jobs in this JVM. */
final class Workload {
  private static ElementPool pool = new ElementPool(Datasets.NONE, Elements.ROW_DATA);

  private final Cell cell;
  private final Tally expected;

  /** Makes the cell's rows. Tasks read them from this JVM, so one workload is open at a time. */
  static Workload open(Cell cell) {
    pool = new ElementPool(cell.data(), cell.elements());
    System.gc();
    return new Workload(cell);
  }

  private Workload(Cell cell) {
    this.cell = cell;
    expected =
        new Tally(
            cell.rows(),
            LongStream.range(0, cell.rows()).map(index -> Elements.id(pool.get(index))).sum());
  }

  Workload shrunk(int divisor) {
    return new Workload(cell.shrunk(divisor));
  }

  Cell cell() {
    return cell;
  }

  int distinctRows() {
    return pool.size();
  }

  /** Returns the size of all rows in Flink's binary form. */
  long bytes() {
    return cell.rows() * pool.bytesPerRow();
  }

  Tally expected() {
    return expected;
  }

  StreamExecutionEnvironment environment() {
    var settings = new Configuration();
    settings.set(CheckpointingOptions.CHECKPOINTING_INTERVAL, cell.checkpointInterval());
    settings.set(CoreOptions.DEFAULT_PARALLELISM, cell.parallelism());
    settings.set(PipelineOptions.OBJECT_REUSE, cell.objectReuse());
    settings.set(RestartStrategyOptions.RESTART_STRATEGY, "none");
    return Cluster.environment(settings);
  }

  @SuppressWarnings("unchecked") // The pool holds elements of the cell's type.
  DataStream<Object> elements(StreamExecutionEnvironment env) {

    return env.fromSequence(0, cell.rows() - 1)
        .map(
            index -> pool.get(index),
            (TypeInformation<Object>) cell.elements().type(cell.data().type()));
  }

  /** Returns the columns that the elements have. */
  RowType columns() {
    return RowMapper.of(cell.elements().type(cell.data().type())).type();
  }

  /**
   * Returns the stream for a peer that takes only {@link RowData}, behind a hand-written mapper.
   */
  @SuppressWarnings("unchecked")
  DataStream<RowData> rowData(StreamExecutionEnvironment env) {
    DataStream<Object> elements = elements(env);
    return elements.getType() instanceof InternalTypeInfo
        ? (DataStream<RowData>) (DataStream<?>) elements
        : elements.map(cell.elements().byHand(), InternalTypeInfo.of(columns()));
  }

  /** Runs the rows into one of our sinks. */
  void run(Path folder, Consumer<Pipeline> createSinkNamedOut) throws Exception {
    StreamExecutionEnvironment env = environment();
    Pipeline pipeline =
        Pipeline.create("benchmark", env).storage(folder.resolve("pipeline").toString());
    createSinkNamedOut.accept(pipeline);
    pipeline.appendFlow("rows", "out", elements(env));
    pipeline.run();
  }

  /** Runs a peer's job, with its checkpoints on disk as ours are. */
  void runPeer(Path folder, Consumer<StreamExecutionEnvironment> job) throws Exception {
    StreamExecutionEnvironment env = environment();
    env.configure(
        new Configuration()
            .set(
                CheckpointingOptions.CHECKPOINTS_DIRECTORY,
                folder.resolve("checkpoints").toUri().toString()));
    job.accept(env);
    env.execute();
  }
}
