package dev.flinkpipelines.spi;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SinkOptionsTest {
  enum Mode {
    AT_LEAST_ONCE,
    EXACTLY_ONCE
  }

  private static final ConfigOption<String> NAME =
      ConfigOptions.key("tableName").stringType().noDefaultValue();
  private static final ConfigOption<Mode> MODE =
      ConfigOptions.key("mode").enumType(Mode.class).defaultValue(Mode.AT_LEAST_ONCE);
  private static final ConfigOption<Duration> WAIT =
      ConfigOptions.key("wait").durationType().noDefaultValue();
  private static final ConfigOption<MemorySize> SIZE =
      ConfigOptions.key("size").memoryType().noDefaultValue();
  private static final ConfigOption<Integer> COUNT =
      ConfigOptions.key("count").intType().defaultValue(1);
  private static final ConfigOption<String> PREFIX =
      ConfigOptions.key("fs.*").stringType().noDefaultValue();

  private record Format() implements SinkFormat {
    @Override
    public String name() {
      return "test";
    }

    @Override
    public List<ConfigOption<?>> options() {
      return List.of(NAME, MODE, WAIT, SIZE, COUNT, PREFIX);
    }

    @Override
    public <T> Transformation<?> attach(FlowContext<T> flow, DataStream<T> rows) {
      return rows.getTransformation();
    }
  }

  private final List<String> problems = new ArrayList<>();

  private SinkOptions parse(Map<String, String> given) {
    return SinkOptions.parse(new Format(), given, problems::add);
  }

  @ParameterizedTest
  @ValueSource(strings = {"exactly-once", "EXACTLY_ONCE", "exactlyOnce", " Exactly once\r\n"})
  void caseAndSpacingMakeNoDifference(String mode) {
    SinkOptions options =
        parse(Map.of(" MODE ", mode, "TABLENAME", " [\"a\", `b` ] ", "FS.Some.Key", " x "));
    assertThat(problems).isEmpty();
    assertThat(options.get(MODE)).isEqualTo(Mode.EXACTLY_ONCE);
    assertThat(options.names(NAME)).containsExactly("a", "b");
    assertThat(options.under(PREFIX)).isEqualTo(Map.of("FS.Some.Key", "x"));
  }

  @Test
  void anIllFormedValueIsDescribedButNeverQuoted() {
    parse(
        Map.of(
            "mode",
            "secret",
            "wait",
            "secret",
            "size",
            "secret",
            "count",
            "secret",
            "tableName",
            " "));
    assertThat(problems)
        .containsExactly(
            "option 'count' must be a whole number.",
            "option 'mode' must be one of 'AT_LEAST_ONCE', 'EXACTLY_ONCE'.",
            "option 'size' must be a size such as '128 mb'.",
            "option 'tableName' is empty.",
            "option 'wait' must be a duration such as '30 s'.");
  }

  @Test
  void twoSpellingsOfOneKeyMustAgree() {
    parse(Map.of("count", "1", "Count", "2"));
    assertThat(problems).singleElement().asString().contains("given twice");
  }

  @Test
  void aReferenceIsUnknownUntilItIsResolvedAndThenChecked(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("count"), "7\r\n");
    SinkOptions options =
        parse(Map.of("count", "${file:" + file + "}", "tableName", "${env:PATH}"));
    assertThat(options.find(COUNT)).isEmpty();
    assertThat(options.resolve(new Format(), problems::add).get(COUNT)).isEqualTo(7);
    assertThat(options.resolve(new Format(), problems::add).get(NAME))
        .isEqualTo(System.getenv("PATH"));
    assertThat(problems).isEmpty();

    Files.writeString(file, "seven");
    options.resolve(new Format(), problems::add);
    Files.delete(file);
    options.resolve(new Format(), problems::add);
    parse(Map.of("tableName", "password=${env:X}"));
    assertThat(problems)
        .satisfiesExactly(
            first -> assertThat(first).contains("whole number"),
            second -> assertThat(second).contains("cannot read"),
            third -> assertThat(third).contains("not a valid reference"));
  }

  @Test
  void anyTextParsesOrIsReported() {
    var random = new Random(1);
    List<String> pieces =
        List.of(
            "${",
            "env:",
            "file:",
            "}",
            "9",
            "99999999999999999999",
            "-",
            " ",
            "ms",
            "gb",
            "d",
            "\0",
            "\n",
            "é",
            "'",
            "[",
            ".",
            "*");
    for (int i = 0; i < 20_000; i++) {
      String value =
          random.ints(random.nextInt(5), 0, pieces.size()).mapToObj(pieces::get).collect(joining());
      ConfigOption<?> option = List.of(NAME, MODE, WAIT, SIZE, COUNT).get(random.nextInt(5));
      problems.clear();
      SinkOptions options = parse(Map.of(option.key(), value)).resolve(new Format(), problems::add);
      assertThat(options.find(option).isPresent() || !problems.isEmpty()).as(value).isTrue();
    }
  }
}
