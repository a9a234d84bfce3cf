package dev.flinkpipelines.internal.plan;

import static java.util.stream.Collectors.toSet;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.internal.model.CdcColumns;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.option.RawOptions;
import dev.flinkpipelines.internal.option.References;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.spi.SinkSpec;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Checks AUTO CDC flows, and gives their targets the keys that follow from them. */
final class CdcTargets {
  private CdcTargets() {}

  /**
   * Checks a flow's rules, if it has any.
   *
   * @throws PipelineException with every problem
   */
  static <T> void check(Definition definition, FlowDefinition<T> flow) {
    if (flow.cdc().isPresent() && definition.writers(flow.target()).size() > 1) {
      throw new PipelineException(
          "an AUTO CDC flow must be the only flow into its target, or their changes would not be in"
              + " sequence. Give it the union of the streams.");
    }
    flow.cdc().ifPresent(rules -> flow.type().ifPresent(type -> CdcColumns.of(rules, type)));
  }

  /** Returns a sink with the keys of the CDC flow into it, if there is one. */
  static SinkSpec keyed(Definition definition, String target, SinkSpec sink) {
    Optional<List<String>> keys =
        definition.writers(target).stream()
            .flatMap(flow -> flow.cdcColumns().stream())
            .findFirst()
            .map(CdcColumns::targetKeys);
    Optional<String> option = sink.format().keyOption();
    if (keys.isEmpty()) {
      return sink;
    }
    Map<String, String> options =
        definition.formats().withDefaults(sink.format().name(), sink.options());
    requireSuitable(options);
    if (option.isEmpty()) {
      return sink;
    }
    Optional<String> given = RawOptions.find(options, option.get());
    if (given.isPresent()) {
      if (!lowered(RawOptions.names(given.get())).equals(lowered(keys.get()))) {
        throw new PipelineException(
            "option '%s' must name %s, which follow from the flow. It can be left out."
                .formatted(option.get(), Names.quoted(keys.get())));
      }
      return sink;
    }
    options.put(option.get(), String.join(",", keys.get()));
    return new SinkSpec(sink.format(), options);
  }

  private static void requireSuitable(Map<String, String> options) {
    if (RawOptions.find(options, TableFormat.SEQUENCE_BY).isPresent()) {
      throw new PipelineException(
          "the flow has a sequence of its own. Remove the option 'sequenceBy'.");
    } else if (RawOptions.find(options, CommitProtocol.ALLOW_REWIND.key())
        .filter(value -> Boolean.parseBoolean(value) || References.isReference(value))
        .isPresent()) {
      throw new PipelineException(
          "an AUTO CDC flow's state must match its target, so it cannot take 'allowRewind'. Refresh"
              + " the flow instead.");
    }
  }

  private static Set<String> lowered(List<String> names) {
    return names.stream().map(name -> name.toLowerCase(Locale.ROOT)).collect(toSet());
  }
}
