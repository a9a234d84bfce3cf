package example;

import dev.flinkpipelines.Pipeline;
import java.util.Map;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Writes a thousand squares to a Delta table in the folder that its argument names. */
public final class SquaresJob {
  /** One row of the table. */
  public record Square(long root, long value) {}

  private SquaresJob() {}

  public static void main(String[] arguments) throws Exception {
    var env = StreamExecutionEnvironment.getExecutionEnvironment();
    var pipeline = Pipeline.create("squares", env).storage(arguments[0] + "/pipeline");
    pipeline.createSink("lake", "delta", Map.of("path", arguments[0] + "/squares"));
    pipeline.appendFlow("squares", "lake", squares(env.fromSequence(1, 1000)));
    pipeline.run();
  }

  static DataStream<Square> squares(DataStream<Long> roots) {
    return roots.map(root -> new Square(root, root * root));
  }
}
