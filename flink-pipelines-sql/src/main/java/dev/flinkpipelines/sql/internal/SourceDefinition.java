package dev.flinkpipelines.sql.internal;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.model.Formats;
import dev.flinkpipelines.internal.source.SourceFormat;
import dev.flinkpipelines.spi.OptionRules;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * A {@code CREATE TABLE} statement as a source. One statement serves both sides, and each ignores
 * the other's options.
 */
record SourceDefinition(SourceFormat format, SinkOptions options) {
  static Optional<SourceFormat> find(String name) {
    return ServiceLoader.load(SourceFormat.class).stream()
        .map(ServiceLoader.Provider::get)
        .filter(format -> format.name().equalsIgnoreCase(name.strip()))
        .findFirst();
  }

  /** Drops the options that only the other side takes. */
  static void keepOwn(Map<String, String> options, OptionRules own, OptionRules other) {
    options
        .keySet()
        .removeIf(key -> SinkOptions.declares(other, key) && !SinkOptions.declares(own, key));
  }

  /**
   * Reads a table's definition.
   *
   * @throws PipelineException with every problem
   */
  static SourceDefinition of(String name, ResolvedCatalogTable table) {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(table.getOptions());
    String subject = "Cannot read table '" + name + "': ";
    SourceFormat format =
        find(options.getOrDefault(TableDefinition.FORMAT.key(), ""))
            .orElseThrow(() ->
                new PipelineException(
                    subject
                        + "only format 'delta' can be read, with flink-sink-delta on the class"
                        + " path."));
    Stream.of(
            FactoryUtil.CONNECTOR,
            FactoryUtil.SINK_PARALLELISM,
            TableDefinition.FORMAT,
            TableDefinition.FLOW)
        .forEach(option -> options.remove(option.key()));
    keepOwn(options, format, new Formats().find(format.name()));
    List<String> problems = new ArrayList<>();
    SinkOptions parsed =
        SinkOptions.parse(format, options, problem -> problems.add(subject + problem));
    PipelineException.throwIfAny(problems);
    return new SourceDefinition(format, parsed);
  }
}
