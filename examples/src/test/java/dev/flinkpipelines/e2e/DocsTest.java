package dev.flinkpipelines.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.delta.internal.source.ReadOptions;
import dev.flinkpipelines.internal.model.Formats;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.tools.ToolProvider;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.description.HtmlFormatter;
import org.apache.flink.util.TimeUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DocsTest {
  /** What a snippet may use without declaring it. */
  private static final String SETTING =
      """
      import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;
      import dev.flinkpipelines.*;
      import dev.flinkpipelines.custom.*;
      import dev.flinkpipelines.delta.*;
      import org.apache.flink.types.Row;
      import dev.flinkpipelines.eventhubs.EventHubsSink;
      import dev.flinkpipelines.examples.flights.Flight;
      import dev.flinkpipelines.examples.recipes.*;
      import dev.flinkpipelines.kafka.KafkaSink;
      import dev.flinkpipelines.testkit.MemorySink;
      import java.time.*;
      import java.util.*;
      import org.apache.flink.api.connector.source.Source;
      import org.apache.flink.streaming.api.datastream.DataStream;
      import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
      import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
      class Snippet {
        StreamExecutionEnvironment env; Pipeline pipeline; DataStream<Flight> flights; DataStream<OrderChange> changes;
        Source<Flight, ?, ?> source; String output, brokers;
      """;

  private static String read(String file) throws IOException {
    return Files.readString(Rig.PROJECT.resolve(file));
  }

  private static List<String> snippets(String page) throws IOException {
    return Pattern.compile("(?s)```java\n(.*?)```")
        .matcher(read(page))
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  @Test
  void everySnippetCompiles(@TempDir Path folder) throws IOException {
    List<String> snippets = new ArrayList<>(snippets("README.md"));
    for (String page :
        Rig.PROJECT
            .resolve("docs")
            .toFile()
            .list((_, name) -> name.endsWith(".md") && !name.equals("recipes.md"))) {
      snippets.addAll(snippets("docs/" + page));
    }
    Path source =
        Files.writeString(
            folder.resolve("Snippet.java"),
            IntStream.range(0, snippets.size())
                .mapToObj(
                    i -> "void snippet" + i + "() throws Exception {\n" + snippets.get(i) + "}\n")
                .collect(Collectors.joining("", SETTING, "}")));
    var errors = new ByteArrayOutputStream();
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-proc:none", source.toString()))
        .as(() -> errors.toString(UTF_8))
        .isZero();
  }

  @Test
  void theReadmeShowsTheExamplesPipeline() throws IOException {
    assertThat(
            read("examples/src/main/java/dev/flinkpipelines/examples/flights/FlightsPipeline.java"))
        .containsIgnoringWhitespaces(
            snippets("README.md").get(0).replace("pipeline.runAvailable();", ""));
  }

  @Test
  void theRecipesAreTheFilesThatAreTested() throws IOException {
    assertThat(Recipes.inTheManual()).hasSize(7);
    for (Map.Entry<String, String> file : Recipes.inTheManual().entrySet()) {
      assertThat(
              read(
                  "examples/src/%s/java/dev/flinkpipelines/examples/recipes/%s"
                      .formatted(Recipes.sourceSetOf(file.getKey()), file.getKey())))
          .endsWith(file.getValue());
    }
  }

  @ParameterizedTest
  @CsvSource({"delta, delta.md", "kafka, kafka.md", "eventhubs, event-hubs.md"})
  void theTableOfOptionsFollowsTheDeclarations(String format, String page) throws IOException {
    List<ConfigOption<?>> options = new ArrayList<>(new Formats().find(format).options());
    if (format.equals("eventhubs")) {
      options.removeAll(new Formats().find("kafka").options());
    }
    assertHasTable(page, options);
  }

  @Test
  void theSourcesTableDoesToo() throws IOException {
    assertHasTable("delta-source.md", ReadOptions.OWN);
  }

  private static void assertHasTable(String page, List<ConfigOption<?>> options)
      throws IOException {
    assertThat(read("docs/" + page))
        .contains(
            options.stream()
                .map(DocsTest::row)
                .collect(
                    Collectors.joining(
                        "", "| Option | Default | Meaning |\n|---|---|---|\n", "\n")));
  }

  private static String row(ConfigOption<?> option) {
    return "| `%s` | %s | %s |\n"
        .formatted(
            option.key(),
            switch (option.defaultValue()) {
              case null -> "";
              case Duration time -> "`" + TimeUtils.formatWithHighestUnit(time) + "`";
              case Object value -> "`" + value + "`";
            },
            new HtmlFormatter()
                .format(option.description())
                .replace("&lt;", "<")
                .replace("&gt;", ">"));
  }
}
