package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.wording.Names;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;

/**
 * The names of the tables, flows and views to refresh.
 *
 * @param fromCode refreshed by every run of this program
 * @param fromSettings refreshed once for the {@code id}
 */
public record RefreshRequest(
    List<String> fromCode, List<String> fromSettings, Optional<String> id) {
  static final ConfigOption<String> NAMES =
      ConfigOptions.key("flink-pipelines.full-refresh.names")
          .stringType()
          .noDefaultValue()
          .withDescription(
              "The tables, flows and views to refresh, separated by commas, or * for all.");
  static final ConfigOption<String> ID =
      ConfigOptions.key("flink-pipelines.full-refresh.id")
          .stringType()
          .noDefaultValue()
          .withDescription(
              "Names the request. Each id is applied once, so the settings can stay in place.");

  static RefreshRequest parse(Definition definition, Topology topology, Consumer<String> problems) {
    ReadableConfig settings = definition.env().getConfiguration();
    List<String> names =
        Arrays.stream(settings.getOptional(NAMES).orElse("").split("[,;]"))
            .map(String::strip)
            .filter(name -> !name.isEmpty())
            .toList();
    Optional<String> id =
        settings.getOptional(ID).map(String::strip).filter(text -> !text.isEmpty());
    if (names.isEmpty() != id.isEmpty()) {
      problems.accept(
          "Set both '%s' and '%s': the id keeps a refresh from repeating at every restart."
              .formatted(NAMES.key(), ID.key()));
    } else if (id.isPresent() && definition.storage().isEmpty()) {
      problems.accept(
          "'" + ID.key() + "' needs storage to remember it. Call pipeline.storage(...).");
    }
    List<String> known = List.of(NAMES.key(), ID.key());
    settings.toMap().keySet().stream()
        .filter(key -> key.startsWith("flink-pipelines.") && !known.contains(key))
        .forEach(
            key -> problems.accept("Unknown setting '" + key + "'." + Names.suggest(key, known)));
    List<String> checked = new ArrayList<>(definition.refreshed());
    if (!names.isEmpty()) {
      // Whether the settings are still to be applied is in storage, so only the spelling is
      // checked.
      checked.addAll(names);
      checked.removeAll(RefreshPlanner.knownNames(definition));
      checked.removeIf(Definition.ALL::equals);
    }
    RefreshPlanner.check(definition, topology, checked, problems);
    return new RefreshRequest(List.copyOf(definition.refreshed()), names, id);
  }
}
