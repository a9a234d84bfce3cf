package dev.flinkpipelines.internal.plan;

import static java.util.stream.Collectors.toSet;

import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.wording.Names;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;

/**
 * The scopes to refresh, each with all that views connect it to.
 *
 * @param fromCode refreshed by every run of this program
 * @param fromSettings refreshed once for the {@code id}
 */
public record RefreshRequest(Set<Scope> fromCode, Set<Scope> fromSettings, Optional<String> id) {
  static final ConfigOption<String> NAMES =
      ConfigOptions.key("flink-pipelines.full-refresh.names")
          .stringType()
          .noDefaultValue()
          .withDescription("The flows and views to refresh, separated by commas, or * for all.");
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
    return new RefreshRequest(
        expand(definition.refreshed(), definition, topology, problems),
        expand(names, definition, topology, problems),
        id);
  }

  private static Set<Scope> expand(
      Collection<String> names,
      Definition definition,
      Topology topology,
      Consumer<String> problems) {
    if (names.contains(Definition.ALL)) {
      return topology.scopes().stream().filter(scope -> !scope.equals(Scope.JOB)).collect(toSet());
    }
    Map<String, Scope> declared = new LinkedHashMap<>();
    definition.views().forEach(view -> declared.put(view.name(), view.scope()));
    definition.flows().forEach(flow -> declared.put(flow.name(), flow.scope()));
    Set<Scope> named = new LinkedHashSet<>();
    for (String name : names) {
      Scope scope = declared.get(name);
      if (scope == null) {
        problems.accept(
            "Cannot refresh '"
                + name
                + "': there is no such flow or view."
                + Names.suggest(name, declared.keySet()));
      } else {
        named.add(scope);
      }
    }
    // Naming a view consents to all that hangs on it. Naming a flow consents to that flow alone.
    Set<Scope> consented =
        topology.connected(
            named.stream().filter(scope -> scope.kind() == Scope.Kind.VIEW).toList());
    consented.addAll(named);
    Set<Scope> affected = topology.connected(named);
    List<String> bystanders =
        definition.flows().stream()
            .filter(flow ->
                !flow.isQuarantine()
                    && affected.contains(flow.scope())
                    && !consented.contains(flow.scope()))
            .map(FlowDefinition::name)
            .toList();
    if (!bystanders.isEmpty()) {
      List<String> views =
          affected.stream()
              .filter(scope -> scope.kind() == Scope.Kind.VIEW)
              .map(Scope::id)
              .toList();
      problems.accept(
          "Cannot refresh %s without %s: they share the view %s, whose sources would be read again. Name those flows too, or the view."
              .formatted(Names.quoted(names), Names.quoted(bystanders), Names.quoted(views)));
    }
    return affected;
  }
}
