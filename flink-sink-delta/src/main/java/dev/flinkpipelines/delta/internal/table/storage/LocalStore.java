package dev.flinkpipelines.delta.internal.table.storage;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.defaults.engine.fileio.InputFile;
import io.delta.kernel.defaults.engine.fileio.SeekableInputStream;
import io.delta.kernel.utils.FileStatus;
import java.io.BufferedOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.util.OperatingSystem;

/**
 * Local disk, without Hadoop, whose local file system starts a process for each file and checks
 * before it renames. Here a commit is a hard link, which the kernel refuses if the name is taken.
 */
final class LocalStore implements TableStore {
  private static final int BUFFER_BYTES = 64 * 1024;

  /** Syncing a large file as it grows leaves less for the close that a checkpoint waits for. */
  private static final int SYNC_BYTES = 32 << 20;

  @Override
  public String qualify(String path) {
    return "file:" + local(path).toAbsolutePath().normalize();
  }

  @Override
  public Optional<FileStatus> find(String path) throws IOException {
    return status(local(path));
  }

  @Override
  public List<FileStatus> listFrom(String path) throws IOException {
    Path first = local(path);
    Path folder = parent(first);
    String firstName = first.getFileName().toString();
    List<FileStatus> files = new ArrayList<>();
    try (Stream<Path> all = Files.list(folder)) {
      for (Path file :
          all.filter(file -> file.getFileName().toString().compareTo(firstName) >= 0)
              .sorted()
              .toList()) {
        status(file).ifPresent(files::add);
      }
    } catch (NoSuchFileException absent) {
      throw new FileNotFoundException(folder.toString());
    }
    return files;
  }

  @Override
  public InputFile read(String path, long size) {
    return new InputFile() {
      @Override
      public long length() throws IOException {
        return Files.size(local(path));
      }

      @Override
      public String path() {
        return path;
      }

      @Override
      public SeekableInputStream newStream() throws IOException {
        try {
          return new Input(new RandomAccessFile(local(path).toFile(), "r"));
        } catch (FileNotFoundException e) {
          // It says the same of a file that may not be read.
          throw Files.exists(local(path)) && !Files.isReadable(local(path))
              ? new AccessDeniedException(path)
              : e;
        }
      }
    };
  }

  @Override
  public OutputStream create(String path) throws IOException {
    return create(local(path), true);
  }

  private OutputStream create(Path file, boolean syncsName) throws IOException {
    createFolder(parent(file));
    FileChannel channel =
        FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    return new BufferedOutputStream(Channels.newOutputStream(channel), BUFFER_BYTES) {
      private long unsynced;

      @Override
      public synchronized void write(byte[] bytes, int from, int count) throws IOException {
        super.write(bytes, from, count);
        unsynced += count;
        if (unsynced >= SYNC_BYTES) {
          channel.force(false);
          unsynced = 0;
        }
      }

      @Override
      public void close() throws IOException {
        if (channel.isOpen()) {
          try (channel) {
            flush();
            channel.force(false);
          }
          if (syncsName) {
            sync(parent(file));
          }
        }
      }
    };
  }

  @Override
  public void put(String path, Content content, boolean overwrite) throws IOException {
    Path file = local(path);
    Path staged = file.resolveSibling("." + file.getFileName() + "." + UUID.randomUUID() + ".tmp");
    try {
      try (OutputStream out = create(staged, false)) {
        content.writeTo(out);
      }
      if (overwrite) {
        Files.deleteIfExists(hadoopChecksum(file));
        Files.move(staged, file, StandardCopyOption.ATOMIC_MOVE);
      } else {
        Files.createLink(file, staged);
      }
      sync(parent(file));
    } finally {
      Files.deleteIfExists(staged);
    }
  }

  @Override
  public void requireAtomicCreate(String folder) throws IOException {
    String probe = folder + "/.probe-" + UUID.randomUUID();
    try {
      put(probe, out -> {}, false);
    } catch (UnsupportedOperationException | FileSystemException e) {
      if (e instanceof UnsupportedOperationException
          || String.valueOf(e.getMessage()).matches(".*not (permitted|supported|implemented).*")) {
        throw new PipelineException(
            "the disk at "
                + folder
                + " has no hard links, so two writers could overwrite each other's commits. Use"
                + " another file system.",
            e);
      }
      throw e;
    }
    delete(probe);
  }

  @Override
  public void createFolder(String path) throws IOException {
    createFolder(local(path));
  }

  private static void createFolder(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      createFolder(parent(folder));
      try {
        Files.createDirectories(folder);
      } catch (FileAlreadyExistsException e) {
        throw new PipelineException(folder + " is a file, not a folder.", e);
      }
      sync(parent(folder));
    }
  }

  @Override
  public boolean delete(String path) throws IOException {
    Files.deleteIfExists(hadoopChecksum(local(path)));
    return Files.deleteIfExists(local(path));
  }

  /** Spark keeps one beside each local file, and fails on a file that no longer matches it. */
  private static Path hadoopChecksum(Path file) {
    return file.resolveSibling("." + file.getFileName() + ".crc");
  }

  private static void sync(Path folder) throws IOException {
    if (!OperatingSystem.isWindows()) {
      try (FileChannel entries = FileChannel.open(folder)) {
        entries.force(true);
      }
    }
  }

  private static Optional<FileStatus> status(Path file) throws IOException {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      return Optional.of(
          FileStatus.of(
              "file:" + file.toAbsolutePath(),
              attributes.size(),
              attributes.lastModifiedTime().toMillis()));
    } catch (NoSuchFileException absent) {
      return Optional.empty();
    }
  }

  private static Path local(String path) {
    return Path.of(new org.apache.hadoop.fs.Path(path).toUri().getPath());
  }

  private static Path parent(Path file) {
    return requireNonNull(file.toAbsolutePath().getParent());
  }

  private static final class Input extends SeekableInputStream {
    private final RandomAccessFile file;

    Input(RandomAccessFile file) {
      this.file = file;
    }

    @Override
    public long getPos() throws IOException {
      return file.getFilePointer();
    }

    @Override
    public void seek(long position) throws IOException {
      file.seek(position);
    }

    @Override
    public int read() throws IOException {
      return file.read();
    }

    @Override
    public int read(byte[] bytes, int from, int count) throws IOException {
      return file.read(bytes, from, count);
    }

    @Override
    public void readFully(byte[] bytes, int from, int count) throws IOException {
      file.readFully(bytes, from, count);
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }
}
