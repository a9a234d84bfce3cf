package dev.flinkpipelines.testing.job;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.custom.CustomFormat;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.api.connector.sink2.Committer;

/** A custom format whose commit is one file, {@code <number>}, with the token and then the rows. */
final class ManifestFormat extends CustomFormat<NumbersJob.Numbered, ManifestFormat.Rows> {
  private static final long serialVersionUID = 1L;

  record Rows(List<Long> values) {}

  private final String folder;
  private final boolean broken;

  /** A broken one does not de-duplicate, which shows that the checker can fail. */
  ManifestFormat(String folder, boolean broken) {
    super("manifest", NumbersJob.Numbered.class, Rows.class);
    this.folder = folder;
    this.broken = broken;
  }

  @Override
  protected MessageWriter<NumbersJob.Numbered, Rows> openWriter(SinkOptions options, int subtask) {
    List<Long> values = new ArrayList<>();
    return new MessageWriter<>() {
      @Override
      public void write(NumbersJob.Numbered row) {
        values.add(row.value());
      }

      @Override
      public Rows flush() {
        var rows = new Rows(List.copyOf(values));
        values.clear();
        return rows;
      }
    };
  }

  @Override
  protected Committer<Rows> openCommitter(SinkOptions options) {
    if (broken) {
      return (messages, id) -> write(UUID.randomUUID().toString(), messages, id);
    }
    return new RecordingCommitter<>() {
      private long known;

      @Override
      public void commit(List<Rows> messages, CommitId id) throws IOException {
        write(Long.toString(id.number()), messages, id);
      }

      @Override
      public OptionalLong lastToken(String writerId) throws IOException {
        while (Files.exists(Path.of(folder, Long.toString(known + 1)))) {
          known++;
        }
        return known == 0
            ? OptionalLong.empty()
            : OptionalLong.of(
                Long.parseLong(Files.readAllLines(Path.of(folder, Long.toString(known))).get(0)));
      }
    };
  }

  private void write(String name, List<Rows> messages, CommitId id) throws IOException {
    BatchFiles.create(
        Path.of(folder),
        name,
        Stream.concat(
                Stream.of(id.token()), messages.stream().flatMap(rows -> rows.values().stream()))
            .toList());
  }
}
