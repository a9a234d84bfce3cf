package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.internal.commit.EpochId;
import dev.flinkpipelines.internal.storage.Folder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How far the handler has got, as the name of one file in storage: {@code <writer>_<epoch
 * token>_<batches handled>_<batches in the epoch>}. Without it, every clean stop and resume would
 * repeat the last batches.
 */
final class HandledRecord {
  private static final Pattern NAME =
      Pattern.compile("([0-9a-f-]{36})_(\\d{1,18})_(\\d{1,18})_(\\d{1,18})");

  /**
   * The batches handled of an epoch. Recorded before the first too, since that one may take effect.
   */
  record Progress(EpochId epoch, long handled, long total) {}

  private final Folder folder;
  private final List<String> superseded = new ArrayList<>();

  HandledRecord(Folder folder) {
    this.folder = folder;
  }

  Optional<Progress> read(String writerId) throws IOException {
    superseded.clear();
    List<Progress> found = new ArrayList<>();
    for (String name : folder.list()) {
      Matcher parts = folder.parse(name, NAME);
      if (parts.group(1).equals(writerId)) {
        found.add(
            new Progress(
                EpochId.fromToken(Long.parseLong(parts.group(2))),
                Long.parseLong(parts.group(3)),
                Long.parseLong(parts.group(4))));
        superseded.add(name);
      }
    }
    return found.stream()
        .max(
            Comparator.comparingLong((Progress progress) -> progress.epoch().token())
                .thenComparingLong(Progress::handled));
  }

  void write(String writerId, Progress progress) throws IOException {
    String name =
        writerId
            + "_"
            + progress.epoch().token()
            + "_"
            + progress.handled()
            + "_"
            + progress.total();
    folder.mark(name);
    superseded.remove(name);
    for (String old : superseded) {
      folder.delete(old);
    }
    superseded.clear();
    superseded.add(name);
  }
}
