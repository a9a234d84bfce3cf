package dev.flinkpipelines.testing.job;

import dev.flinkpipelines.commit.EpochFormat;
import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.commit.WriteProtocol;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.SinkSpec;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.flink.api.common.functions.RuntimeContext;

/** A real format with a trap at each step of its commit. */
record TrappedFormat(EpochFormat format, Traps traps, String sink) implements ForwardingFormat {
  static SinkSpec around(SinkSpec real, Traps traps, String sink) {
    return new SinkSpec(
        new TrappedFormat((EpochFormat) real.format(), traps, sink), real.options());
  }

  @Override
  public <T> WriteProtocol<T, ?> protocol(FlowContext<T> flow) {
    return new Protocol<>(format.protocol(flow), traps, sink);
  }

  private record Protocol<T, M>(WriteProtocol<T, M> real, Traps traps, String sink)
      implements ForwardingProtocol<T, M> {

    @Override
    public MessageWriter<T, M> openWriter(SinkOptions options, RuntimeContext task)
        throws Exception {
      MessageWriter<T, M> writer = real.openWriter(options, task);
      return new MessageWriter<>() {
        @Override
        public void write(T row) throws Exception {
          writer.write(row);
        }

        @Override
        public void close() throws Exception {
          writer.close();
        }

        @Override
        public M flush() throws Exception {
          M message = writer.flush();
          traps.pass(sink + "-flushed");
          return message;
        }
      };
    }

    @Override
    public Optional<String> around(Callable<Optional<String>> commit) throws Exception {
      traps.pass(sink + "-checked");
      Optional<String> receipt = commit.call();
      traps.pass(sink + "-committed");
      return receipt;
    }
  }
}
