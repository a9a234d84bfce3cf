package dev.flinkpipelines.sql.internal;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.model.Formats;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.spi.SinkFormat;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;

/** A {@code CREATE TABLE} statement as a sink: its clauses become the format's own options. */
record TableDefinition(
    String flow, SinkFormat format, SinkOptions options, Optional<Integer> parallelism) {
  static final ConfigOption<String> FORMAT =
      ConfigOptions.key("format")
          .stringType()
          .noDefaultValue()
          .withDescription("The sink format, such as `delta`. Its own options follow.");
  static final ConfigOption<String> FLOW =
      ConfigOptions.key("flow")
          .stringType()
          .noDefaultValue()
          .withDescription(
              "Names the insert in errors, metrics and Kafka transactions. By default it is the"
                  + " table's name.");

  /**
   * Reads a table's definition.
   *
   * @throws PipelineException with every problem
   */
  static TableDefinition of(String name, ResolvedCatalogTable table) {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(table.getOptions());
    options.remove(FactoryUtil.CONNECTOR.key());
    String flow = Objects.requireNonNullElse(options.remove(FLOW.key()), name).strip();
    Optional<String> parallelism =
        Optional.ofNullable(options.remove(FactoryUtil.SINK_PARALLELISM.key())).map(String::strip);
    List<Problem> problems = new ArrayList<>();
    Consumer<String> report = cause -> problems.add(Problem.of(cause).in(flow, name));
    SinkFormat format;
    try {
      format =
          new Formats()
              .find(
                  Optional.ofNullable(options.remove(FORMAT.key()))
                      .orElseThrow(() -> new PipelineException("option 'format' is required.")));
    } catch (PipelineException e) {
      e.problems().forEach(report);
      throw new PipelineException(problems.getFirst());
    }
    if (parallelism.filter(text -> !text.matches("[1-9]\\d{0,4}")).isPresent()) {
      report.accept("option 'sink.parallelism' must be a whole number above zero.");
    }
    translate(
        "PARTITIONED BY",
        table.getPartitionKeys(),
        format.options().stream()
            .map(ConfigOption::key)
            .filter(TableFormat.PARTITION_BY::equals)
            .findAny(),
        options,
        report);
    translate(
        "PRIMARY KEY",
        table.getResolvedSchema().getPrimaryKey().map(key -> key.getColumns()).orElse(List.of()),
        format.keyOption(),
        options,
        report);
    SourceDefinition.find(format.name())
        .ifPresent(source -> SourceDefinition.keepOwn(options, format, source));
    SinkOptions parsed = SinkOptions.parse(format, options, report);
    if (!problems.isEmpty()) {
      throw new PipelineException(problems, null);
    }
    return new TableDefinition(flow, format, parsed, parallelism.map(Integer::valueOf));
  }

  private static void translate(
      String clause,
      List<String> columns,
      Optional<String> option,
      Map<String, String> options,
      Consumer<String> problems) {
    if (columns.isEmpty()) {
      return;
    } else if (option.isEmpty()) {
      problems.accept("its format has no use for " + clause + ". Remove the clause.");
    } else if (options.put(option.get(), String.join(",", columns)) != null) {
      problems.accept("give either " + clause + " or the option '" + option.get() + "'.");
    }
  }
}
