package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.internal.storage.Folder;
import dev.flinkpipelines.internal.storage.RunId;
import java.io.IOException;
import java.util.Locale;

/**
 * A shard's spill files. Their names sort by run and by the last barrier that their packer had
 * passed, which is how those that a crash orphaned are told from those still on their way.
 */
record SpillFolder(Folder folder, RunId run) {

  /** Returns what the names of files written after a checkpoint's barrier start with. */
  String prefix(long checkpoint) {
    return String.format(Locale.ROOT, "%s_%019d_", run, checkpoint);
  }

  void deleteBefore(String prefix) throws IOException {
    for (String name : folder.list()) {
      if (name.compareTo(prefix) < 0) {
        folder.delete(name);
      }
    }
  }
}
