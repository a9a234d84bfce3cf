package dev.flinkpipelines.examples.recipes;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.custom.CustomFormat;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;

/**
 * Format {@code lines}: text files in a local folder, hidden until their checkpoint is complete.
 */
public final class LinesFormat extends CustomFormat<String, LinesFormat.Staged> {
  private static final long serialVersionUID = 1L;
  private static final ConfigOption<String> FOLDER =
      ConfigOptions.key("folder").stringType().noDefaultValue();

  /** What a writer tells the committer. */
  public record Staged(String name) {}

  public LinesFormat() {
    super("lines", String.class, Staged.class);
  }

  @Override
  protected List<ConfigOption<?>> ownOptions() {
    return List.of(FOLDER);
  }

  @Override
  protected MessageWriter<String, Staged> openWriter(SinkOptions options, int subtask)
      throws IOException {
    Path folder = Files.createDirectories(Path.of(options.get(FOLDER)));
    List<String> lines = new ArrayList<>();
    return new MessageWriter<>() {
      @Override
      public void write(String line) {
        lines.add(line);
      }

      @Override
      public Staged flush() throws IOException {
        var staged = new Staged(UUID.randomUUID() + ".txt");
        Files.write(folder.resolve("." + staged.name()), lines);
        lines.clear();
        return staged;
      }
    };
  }

  @Override
  protected Committer<Staged> openCommitter(SinkOptions options) {
    Path folder = Path.of(options.get(FOLDER));
    return (files, id) -> {
      for (Staged file : files) {
        // A commit may repeat after a crash.
        if (!Files.exists(folder.resolve(file.name()))) {
          Files.move(folder.resolve("." + file.name()), folder.resolve(file.name()));
        }
      }
    };
  }
}
