package dev.flinkpipelines.spi;

import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.configuration.ConfigOption;

/** The options that something takes, and which of them go together. */
public interface OptionRules {
  /** Returns every option. A key that ends in {@code .*} stands for a prefix. */
  default List<ConfigOption<?>> options() {
    return List.of();
  }

  /**
   * Reports options that are missing or do not go together. Runs before submission, and again in
   * the job once references to the environment and to files are resolved.
   */
  default void checkOptions(SinkOptions options, Consumer<String> problems) {}
}
