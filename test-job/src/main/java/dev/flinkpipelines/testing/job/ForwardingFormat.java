package dev.flinkpipelines.testing.job;

import dev.flinkpipelines.commit.EpochFormat;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyReader;
import dev.flinkpipelines.spi.RowCheck;
import dev.flinkpipelines.spi.SinkOptions;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;

/** A real format with another protocol. The job around it is the one that users get. */
public interface ForwardingFormat extends EpochFormat {
  EpochFormat format();

  @Override
  default String name() {
    return format().name();
  }

  @Override
  default List<ConfigOption<?>> options() {
    return format().options();
  }

  @Override
  default void checkOptions(SinkOptions options, Consumer<String> problems) {
    format().checkOptions(options, problems);
  }

  @Override
  default void checkFlow(FlowContext<?> flow, Consumer<String> problems) {
    format().checkFlow(flow, problems);
  }

  @Override
  default boolean borrowsRows() {
    return format().borrowsRows();
  }

  @Override
  default Optional<String> refusesUpdates(FlowContext<?> flow) {
    return format().refusesUpdates(flow);
  }

  @Override
  default Routing routing(FlowContext<?> flow) {
    return format().routing(flow);
  }

  @Override
  default KeyReader openKeyReader(FlowContext<?> flow, Configuration settings) throws Exception {
    return format().openKeyReader(flow, settings);
  }

  @Override
  default Optional<Duration> pendingLifetime(FlowContext<?> flow) {
    return format().pendingLifetime(flow);
  }

  @Override
  default Optional<String> keyOption() {
    return format().keyOption();
  }

  @Override
  default <T> RowCheck<T> openRowCheck(FlowContext<T> flow, RuntimeContext task) throws Exception {
    return format().openRowCheck(flow, task);
  }
}
