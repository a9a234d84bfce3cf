package dev.flinkpipelines.delta.internal.table.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.defaults.engine.fileio.FileIO;
import io.delta.kernel.defaults.engine.fileio.InputFile;
import io.delta.kernel.defaults.engine.fileio.OutputFile;
import io.delta.kernel.defaults.engine.fileio.PositionOutputStream;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives Kernel its files from a {@link TableStore}, in place of its own log stores. */
final class KernelFiles implements FileIO {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern COMMIT_FILE = Pattern.compile("(.*/\\d{20})\\.json");

  private final TableStore store;
  private final Map<String, Map<String, ?>> amendments;

  /**
   * Adapts a store.
   *
   * @param amendments fields for which Kernel has no API, by the JSON pointer of the object in a
   *     commit that gets them
   */
  KernelFiles(TableStore store, Map<String, Map<String, ?>> amendments) {
    this.store = store;
    this.amendments = amendments;
  }

  @Override
  public CloseableIterator<FileStatus> listFrom(String path) throws IOException {
    return KernelInternals.iterate(store.listFrom(path));
  }

  @Override
  public FileStatus getFileStatus(String path) throws IOException {
    return store.find(path).orElseThrow(() -> new FileNotFoundException(path));
  }

  @Override
  public String resolvePath(String path) {
    return store.qualify(path);
  }

  @Override
  public InputFile newInputFile(String path, long size) {
    return store.read(path, size);
  }

  @Override
  public Optional<String> getConf(String key) {
    return Optional.empty();
  }

  @Override
  public boolean mkdirs(String path) throws IOException {
    store.createFolder(path);
    return true;
  }

  /** Kernel's log cleanup deletes a commit and forgets its checksum. */
  @Override
  public boolean delete(String path) throws IOException {
    Matcher commit = COMMIT_FILE.matcher(path);
    if (commit.matches()) {
      store.delete(commit.group(1) + ".crc");
    }
    return store.delete(path);
  }

  @Override
  public void copyFileAtomically(String from, String to, boolean overwrite) throws IOException {
    try (InputStream in = store.read(from, getFileStatus(from).getSize()).newStream()) {
      store.put(to, in::transferTo, overwrite);
    }
  }

  @Override
  public OutputFile newOutputFile(String path) {
    return new OutputFile() {
      @Override
      public String path() {
        return path;
      }

      @Override
      public PositionOutputStream create(boolean putIfAbsent) {
        throw new UnsupportedOperationException("Kernel writes only JSON here, not " + path);
      }

      @Override
      public void writeAtomically(CloseableIterator<String> lines, boolean overwrite)
          throws IOException {
        var content = new ByteArrayOutputStream();
        try (lines) {
          while (lines.hasNext()) {
            String line = path.endsWith(".crc") ? withoutFiles(lines.next()) : amend(lines.next());
            content.write((line + "\n").getBytes(UTF_8));
          }
        }
        store.put(path, content::writeTo, overwrite);
      }
    };
  }

  private String amend(String line) throws IOException {
    for (Map.Entry<String, Map<String, ?>> amendment : amendments.entrySet()) {
      JsonPointer target = JsonPointer.compile(amendment.getKey());
      if (line.startsWith("{\"" + target.getMatchingProperty() + "\"")) {
        JsonNode action = JSON.readTree(line);
        action.withObject(target).setAll(JSON.<ObjectNode>valueToTree(amendment.getValue()));
        return JSON.writeValueAsString(action);
      }
    }
    return line;
  }

  /** A reader may take a checksum's list of files for the table's, and Kernel's lacks fields. */
  private static String withoutFiles(String checksum) throws IOException {
    return JSON.readValue(checksum, ObjectNode.class).without("allFiles").toString();
  }
}
