package dev.flinkpipelines.spi;

import static dev.flinkpipelines.internal.option.RawOptions.clean;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.option.OptionValues;
import dev.flinkpipelines.internal.option.RawOptions;
import dev.flinkpipelines.internal.option.References;
import dev.flinkpipelines.internal.wording.Names;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.jspecify.annotations.Nullable;

/**
 * A sink's options. Keys match in any letter case, and space around keys and values is dropped.
 *
 * <p>A whole value may be {@code ${env:NAME}} or {@code ${file:PATH}}. Such a value is unknown
 * until {@link FlowContext#resolveOptions()} is called in the job, so that it never enters the job
 * graph.
 */
public final class SinkOptions implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final String ANY = "*";

  /** Options of Spark's writers that have another form here. */
  private static final Map<String, String> REPLACED =
      Map.of(
          "checkpointlocation", " Progress is kept under pipeline.storage(...).",
          "txnappid", " Remove it: a write that is repeated is skipped without it.",
          "txnversion", " Remove it: a write that is repeated is skipped without it.",
          "queryname", " Remove it: the flow has the name.");

  private final TreeMap<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final boolean resolved;

  private SinkOptions(boolean resolved) {
    this.resolved = resolved;
  }

  /** Checks options against their declarations and rules, reporting all that is wrong. */
  public static SinkOptions parse(
      OptionRules rules, Map<String, String> given, Consumer<String> problems) {
    return new SinkOptions(false).fill(rules, given, problems);
  }

  /** Returns whether a key, as it was typed, is one of the options. */
  public static boolean declares(OptionRules rules, String key) {
    return rules.options().stream().anyMatch(option -> matches(option, clean(key)));
  }

  /** Declares an option that takes text and has no default. */
  public static ConfigOption<String> text(String key, String description) {
    return ConfigOptions.key(key).stringType().noDefaultValue().withDescription(description);
  }

  /** Spells a typed value as an option. */
  public static String spell(Object value) {
    return value instanceof Duration duration ? duration.toMillis() + " ms" : value.toString();
  }

  /**
   * Reads the references on this machine and checks the options again. A format calls {@link
   * FlowContext#resolveOptions()} instead.
   */
  public SinkOptions resolve(OptionRules rules, Consumer<String> problems) {
    Map<String, String> plain = new LinkedHashMap<>();
    List<String> unreadable = new ArrayList<>();
    values.forEach((key, value) -> plain.put(key, References.resolve(key, value, unreadable::add)));
    unreadable.forEach(problems);
    return unreadable.isEmpty() ? new SinkOptions(true).fill(rules, plain, problems) : this;
  }

  /** Returns whether the option was given, even as a reference. */
  public boolean has(ConfigOption<?> option) {
    return values.containsKey(option.key());
  }

  /**
   * Returns the given value or else the default, unless there is neither or it is not known yet.
   */
  public <V> Optional<V> find(ConfigOption<V> option) {
    String text = values.get(option.key());
    if (text == null) {
      return Optional.ofNullable(option.defaultValue());
    }
    return isDeferred(text) ? Optional.empty() : OptionValues.parse(option, text);
  }

  /**
   * Returns the given value or else the default.
   *
   * @throws PipelineException if there is neither, or the value is not known yet
   */
  public <V> V get(ConfigOption<V> option) {
    return find(option)
        .orElseThrow(() ->
            new PipelineException(
                Problem.ofOption(
                    option.key(),
                    has(option)
                        ? "shapes the job, so it needs a valid plain value, not a reference."
                        : "is required.")));
  }

  /** Returns a list of names, typed as {@code a, b} or as {@code ["a", "b"]}. */
  public List<String> names(ConfigOption<String> option) {
    return RawOptions.names(find(option).orElse(""));
  }

  /** Returns the known values under a prefix option, by their whole keys as they were typed. */
  public Map<String, String> under(ConfigOption<?> prefix) {
    Map<String, String> found = new TreeMap<>();
    values.forEach((key, value) -> {
      if (matches(prefix, key) && !isDeferred(value)) {
        found.put(key, value);
      }
    });
    return found;
  }

  /** Reports those of these numbers and durations that are not above zero. */
  public void requirePositive(List<ConfigOption<?>> options, Consumer<String> problems) {
    for (ConfigOption<?> option : options) {
      if (find(option)
          .filter(value ->
              (value instanceof Number number && number.longValue() <= 0)
                  || (value instanceof Duration duration && duration.toMillis() <= 0))
          .isPresent()) {
        problems.accept("option '" + option.key() + "' must be above zero.");
      }
    }
  }

  /** Returns the keys that were given, including those whose values are not known yet. */
  public Set<String> keys() {
    return Collections.unmodifiableSet(values.keySet());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SinkOptions options && values.equals(options.values);
  }

  @Override
  public int hashCode() {
    return List.copyOf(values.values()).hashCode();
  }

  /** Leaves out the values, which may be secret. */
  @Override
  public String toString() {
    return values.keySet().toString();
  }

  private boolean isDeferred(String value) {
    return !resolved && References.isReference(value);
  }

  private SinkOptions fill(
      OptionRules rules, Map<String, String> given, Consumer<String> problems) {
    List<ConfigOption<?>> declared = rules.options();
    new TreeSet<>(given.keySet())
        .forEach(key -> add(declared, clean(key), given.get(key), problems));
    try {
      rules.checkOptions(this, problems);
    } catch (PipelineException e) {
      e.problems().forEach(problems);
    }
    return this;
  }

  private void add(
      List<ConfigOption<?>> declared,
      String key,
      @Nullable String typed,
      Consumer<String> problems) {
    Optional<ConfigOption<?>> option =
        declared.stream()
            .filter(candidate -> matches(candidate, key))
            .min(Comparator.comparing(SinkOptions::isPrefix));
    if (option.isEmpty()) {
      problems.accept("unknown option '" + key + "'." + suggest(key, declared));
      return;
    } else if (typed == null) {
      problems.accept("option '" + key + "' is null.");
      return;
    }
    String value = clean(typed);
    String earlier = values.put(isPrefix(option.get()) ? key : option.get().key(), value);
    if (earlier != null && !earlier.equals(value)) {
      problems.accept("option '" + key + "' is given twice, with different values.");
    } else if (!resolved && References.isMalformed(value)) {
      problems.accept(
          "option '" + key + "' is not a valid reference. Write ${env:NAME} or ${file:PATH}.");
    } else if (!isDeferred(value) && !isPrefix(option.get())) {
      if (value.isEmpty()) {
        problems.accept("option '" + key + "' is empty.");
      } else if (OptionValues.parse(option.get(), value).isEmpty()) {
        problems.accept(
            "option '" + key + "' must be " + OptionValues.expected(option.get()) + ".");
      }
    }
  }

  /** Returns the items of a list that commas or line ends separate. */
  public static List<String> items(String list) {
    return Arrays.stream(list.split("[,\n]"))
        .map(String::strip)
        .filter(item -> !item.isEmpty())
        .toList();
  }

  private static String suggest(String key, List<ConfigOption<?>> declared) {
    List<String> keys = declared.stream().map(ConfigOption::key).toList();
    return keys.stream()
        .filter(
            known -> known.toLowerCase(Locale.ROOT).endsWith("." + key.toLowerCase(Locale.ROOT)))
        .findFirst()
        .map(known -> " Did you mean '" + known + "'?")
        .or(() -> Optional.ofNullable(REPLACED.get(key.toLowerCase(Locale.ROOT))))
        .orElseGet(() -> Names.suggest(key, keys));
  }

  private static boolean isPrefix(ConfigOption<?> option) {
    return option.key().endsWith("." + ANY);
  }

  private static boolean matches(ConfigOption<?> option, String key) {
    int prefix = option.key().length() - ANY.length();
    return isPrefix(option)
        ? key.length() > prefix && key.regionMatches(true, 0, option.key(), 0, prefix)
        : key.equalsIgnoreCase(option.key());
  }
}
