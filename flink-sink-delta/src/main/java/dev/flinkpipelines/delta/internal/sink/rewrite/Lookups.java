package dev.flinkpipelines.delta.internal.sink.rewrite;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * The files in which writers tell their commit where their keys are. Version 1 is, for each data
 * file that was looked into, its path, size, rows and matches. A commit can do without them.
 */
final class Lookups {
  private static final int VERSION = 1;

  private Lookups() {}

  /** Tells a data file from any other, even one that was written over it. */
  static String idOf(TableFile file) {
    return file.size() + " " + file.modificationTime() + " " + file.uri();
  }

  /** Returns the path of the new file under the table. */
  static String write(Map<String, Matches> byFile, String table, TableStore store)
      throws IOException {
    var out = new DataOutputSerializer(1 << 16);
    out.writeInt(VERSION);
    for (Map.Entry<String, Matches> file : byFile.entrySet()) {
      out.writeUTF(file.getKey());
      out.writeInt(file.getValue().rows());
      out.writeInt(file.getValue().found().size());
      for (Matches.Match match : file.getValue().found()) {
        out.writeInt(match.row());
        for (byte[] part : List.of(match.key().bytes(), match.sequence())) {
          out.writeChar(part.length);
          out.write(part);
        }
      }
    }
    String path = Keys.LOOKUPS + UUID.randomUUID() + ".bin";
    try (OutputStream file = store.create(table + "/" + path)) {
      file.write(out.getSharedBuffer(), 0, out.length());
    }
    return path;
  }

  /** Returns the wanted matches of the data files that all these lookups have covered. */
  static Map<String, Matches> read(
      List<String> paths, Set<KeyBytes> wanted, String table, TableStore store) throws IOException {
    Map<String, Matches> all = null;
    for (String path : paths) {
      Map<String, Matches> own = read(table + "/" + path, wanted, store);
      if (all == null) {
        all = own;
      } else {
        all.keySet().retainAll(own.keySet());
        all.forEach(
            (file, matches) -> matches.found().addAll(requireNonNull(own.get(file)).found()));
      }
    }
    return all == null ? new HashMap<>() : all;
  }

  private static Map<String, Matches> read(String path, Set<KeyBytes> wanted, TableStore store)
      throws IOException {
    Map<String, Matches> byFile = new HashMap<>();
    DataInputDeserializer in;
    try (InputStream file = store.read(path, 0).newStream()) {
      in = new DataInputDeserializer(file.readAllBytes());
    } catch (FileNotFoundException vacuumed) {
      return byFile;
    }
    for (boolean isKnown = in.readInt() == VERSION; isKnown && in.available() > 0; ) {
      String id = in.readUTF();
      var matches = new Matches(in.readInt(), new ArrayList<>());
      for (int left = in.readInt(); left > 0; left--) {
        var match = new Matches.Match(in.readInt(), new KeyBytes(readPart(in)), readPart(in));
        if (wanted.contains(match.key())) {
          matches.found().add(match);
        }
      }
      byFile.put(id, matches);
    }
    return byFile;
  }

  private static byte[] readPart(DataInputDeserializer in) throws IOException {
    byte[] part = new byte[in.readChar()];
    in.readFully(part);
    return part;
  }
}
