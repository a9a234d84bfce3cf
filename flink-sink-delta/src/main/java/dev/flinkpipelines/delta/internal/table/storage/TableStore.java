package dev.flinkpipelines.delta.internal.table.storage;

import io.delta.kernel.defaults.engine.fileio.InputFile;
import io.delta.kernel.utils.FileStatus;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;

/** The file operations that a Delta table needs. Paths are spelled as Hadoop spells them. */
public sealed interface TableStore extends Closeable permits LocalStore, HadoopStore {
  /** Writes a file's content. */
  interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  /** Opens the store of a location. The settings are read only if it is not on local disk. */
  static TableStore open(String location, Supplier<Configuration> settings) throws IOException {
    String scheme = new org.apache.hadoop.fs.Path(location).toUri().getScheme();
    return scheme == null || scheme.equalsIgnoreCase("file")
        ? new LocalStore()
        : new HadoopStore(location, settings.get());
  }

  /** Returns the absolute form of a path, with its scheme. */
  String qualify(String path);

  Optional<FileStatus> find(String path) throws IOException;

  /** Lists the files beside a path whose names sort at or after its own, in order. */
  List<FileStatus> listFrom(String path) throws IOException;

  InputFile read(String path, long size);

  /** Creates a file under a name that no one else uses. It is durable once it is closed. */
  OutputStream create(String path) throws IOException;

  /**
   * Makes a whole file appear at once, durably.
   *
   * @throws java.nio.file.FileAlreadyExistsException if it exists and is not to be overwritten
   */
  void put(String path, Content content, boolean overwrite) throws IOException;

  void createFolder(String path) throws IOException;

  boolean delete(String path) throws IOException;

  /** Refuses a store that would let two writers both create one file in this folder. */
  void requireAtomicCreate(String folder) throws IOException;

  @Override
  default void close() throws IOException {}
}
