package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.testkit.MemorySink;
import example.SquaresJob.Square;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SquaresJobTest {
  @Test
  void squaresEachNumber(@TempDir Path storage) throws Exception {
    var env = StreamExecutionEnvironment.createLocalEnvironment(1);
    try (var sink = new MemorySink<Square>()) {
      var pipeline = Pipeline.create("test", env).storage(storage.toString());
      pipeline.createSink("out", sink.spec());
      pipeline.appendFlow("squares", "out", SquaresJob.squares(env.fromData(2L, 3L)));
      pipeline.run();
      assertEquals(List.of(new Square(2, 4), new Square(3, 9)), sink.rows());
    }
  }
}
