package dev.flinkpipelines.internal.storage;

import dev.flinkpipelines.failure.PipelineException;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.flink.util.function.FunctionWithException;

/**
 * A folder on any of Flink's file systems. Facts are kept as the names of empty files, because
 * creating one is atomic everywhere and a listing reads them all at once.
 */
public record Folder(Path path) implements Serializable {
  private static final int LIST_ATTEMPTS = 100;

  public Folder resolve(String name) {
    return new Folder(file(name));
  }

  public Path file(String name) {
    return new Path(path, name);
  }

  /**
   * Returns the sorted names in the folder, or none if it does not exist. Hidden ones are left out.
   */
  public List<String> list() throws IOException {
    FileStatus[] entries = null;
    // A listing fails alike for an absent folder, an unreadable one, and an entry deleted
    // meanwhile.
    for (int attempt = 1; entries == null; attempt++) {
      try {
        entries = call(files -> files.listStatus(path));
      } catch (FileNotFoundException e) {
        entries = null;
      }
      if (entries == null && !call(files -> files.exists(path))) {
        return List.of();
      } else if (entries == null && attempt == LIST_ATTEMPTS) {
        throw new IOException("Cannot list " + path);
      }
    }
    return Arrays.stream(entries)
        .map(entry -> entry.getPath().getName())
        .filter(name -> !name.startsWith("."))
        .sorted()
        .toList();
  }

  public boolean contains(String name) throws IOException {
    return call(files -> files.exists(file(name)));
  }

  /** Creates an empty file. */
  public void mark(String name) throws IOException {
    write(name, new byte[0], 0);
  }

  /** Writes a file that is complete once this returns. */
  public void write(String name, byte[] content, int length) throws IOException {
    call(files -> {
      try (OutputStream out = files.create(file(name), FileSystem.WriteMode.OVERWRITE)) {
        out.write(content, 0, length);
        return true;
      } catch (IOException e) {
        if (isReadOnly(files, e)) {
          throw new PipelineException(
              "the pipeline's storage at "
                  + path
                  + " cannot be written. Check its permissions, and that it is not mounted"
                  + " read-only.",
              e);
        }
        throw e;
      }
    });
  }

  /** Flink's local file system does not say why it failed, and the others are known by name. */
  private boolean isReadOnly(FileSystem files, IOException failure) {
    if (files.isDistributedFS()) {
      return ExceptionUtils.findThrowable(
              failure,
              cause -> cause.getClass().getSimpleName().matches("Access(Denied|Control)Exception"))
          .isPresent();
    }
    return Stream.iterate(new File(path.getPath()), Objects::nonNull, File::getParentFile)
        .filter(File::exists)
        .limit(1)
        .anyMatch(nearest -> !nearest.canWrite() || !nearest.isDirectory());
  }

  public InputStream open(String name) throws IOException {
    return call(files -> files.open(file(name)));
  }

  /** Deletes a file or a whole folder, if it exists. */
  public void delete(String name) throws IOException {
    call(files -> files.delete(file(name), true));
  }

  /**
   * A file system outlives the job, and so do threads that it starts. They must not inherit the
   * job's class loader, which Flink closes.
   */
  private <R> R call(FunctionWithException<FileSystem, R, IOException> work) throws IOException {
    try (var _ = TemporaryClassLoaderContext.of(FileSystem.class.getClassLoader())) {
      return work.apply(path.getFileSystem());
    }
  }

  /** Matches a name found here against the form that it must have. */
  public Matcher parse(String name, Pattern form) {
    Matcher matcher = form.matcher(name);
    if (!matcher.matches()) {
      throw new PipelineException(
          "The pipeline's storage holds "
              + file(name)
              + ", which is damaged or was not written by this release. Remove it if it is not the"
              + " pipeline's.");
    }
    return matcher;
  }

  @Override
  public String toString() {
    return path.toString();
  }
}
