package dev.flinkpipelines.testing.job;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.MicroBatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.StreamSupport;

/**
 * Leaves a file {@code <stream>_<id>_<random>} for every call, so that a checker sees each replay.
 */
record BatchFiles(String folder, Traps traps) implements BatchHandler<NumbersJob.Numbered> {
  @Override
  public void handle(MicroBatch<NumbersJob.Numbered> batch) throws Exception {
    traps.pass("batch-checked");
    create(
        Path.of(folder),
        batch.streamId() + "_" + batch.id() + "_" + UUID.randomUUID(),
        StreamSupport.stream(batch.spliterator(), false).map(NumbersJob.Numbered::value).toList());
    traps.pass("batch-committed");
  }

  /** Creates a whole file, unless its name is taken. */
  static void create(Path folder, String name, List<Long> lines) throws IOException {
    Path staged =
        Files.write(
            Files.createDirectories(folder).resolve("." + UUID.randomUUID()),
            lines.stream().map(String::valueOf).toList());
    Files.createLink(folder.resolve(name), staged);
    Files.delete(staged);
  }
}
