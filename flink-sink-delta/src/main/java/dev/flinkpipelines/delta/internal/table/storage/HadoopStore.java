package dev.flinkpipelines.delta.internal.table.storage;

import dev.flinkpipelines.delta.internal.table.adapter.S3Listing;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.defaults.engine.fileio.InputFile;
import io.delta.kernel.defaults.engine.hadoopio.HadoopInputFile;
import io.delta.kernel.utils.FileStatus;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.FileAlreadyExistsException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.util.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.fs.UnsupportedFileSystemException;

/**
 * HDFS or an object store. It has a file system instance of its own, because Hadoop's cache would
 * hand one sink the credentials of another.
 */
final class HadoopStore implements TableStore {
  /** How a store creates a file only if it is absent, and the artifact that has its client. */
  private enum Kind {
    S3("org.apache.hadoop:hadoop-aws:3.5.0 with its dependencies", "s3", "s3a"),
    GCS("com.google.cloud.bigdataoss:gcs-connector", "gs"),
    AZURE("org.apache.hadoop:hadoop-azure", "abfs", "abfss"),
    HDFS("org.apache.hadoop:hadoop-client-runtime", "hdfs", "viewfs");

    private final String artifact;
    private final String schemes;

    Kind(String artifact, String... schemes) {
      this.artifact = artifact;
      this.schemes = String.join("|", schemes);
    }

    boolean renames() {
      return this == AZURE || this == HDFS;
    }
  }

  private final Kind kind;
  private final FileSystem files;

  HadoopStore(String location, Configuration settings) throws IOException {
    URI uri = new Path(location).toUri();
    kind =
        Arrays.stream(Kind.values())
            .filter(candidate -> uri.getScheme().matches(candidate.schemes))
            .findAny()
            .orElseThrow(() ->
                new PipelineException(
                    "a '%s' location cannot be trusted to keep two writers' commits apart. Use file, hdfs, s3a, abfss or gs."
                        .formatted(uri.getScheme())));
    settings.setIfUnset("fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem");
    try {
      files = FileSystem.newInstance(uri, settings);
    } catch (IOException | RuntimeException | NoClassDefFoundError e) {
      if (e instanceof UnsupportedFileSystemException
          || e instanceof NoClassDefFoundError
          || ExceptionUtils.findThrowable(e, ClassNotFoundException.class).isPresent()) {
        throw new PipelineException(
            "there is no client for '%s' locations on the class path (%s). Add %s."
                .formatted(uri.getScheme(), e.getMessage(), kind.artifact),
            e);
      }
      throw e;
    }
  }

  @Override
  public String qualify(String path) {
    return files.makeQualified(new Path(path)).toString();
  }

  @Override
  public Optional<FileStatus> find(String path) throws IOException {
    try {
      return Optional.of(convert(files.getFileStatus(new Path(path))));
    } catch (FileNotFoundException absent) {
      return Optional.empty();
    }
  }

  @Override
  public List<FileStatus> listFrom(String path) throws IOException {
    var first = new Path(path);
    if (kind == Kind.S3 && files.exists(first.getParent())) {
      return S3Listing.from(files, first);
    }
    List<FileStatus> found = new ArrayList<>();
    for (RemoteIterator<org.apache.hadoop.fs.FileStatus> all =
            files.listStatusIterator(first.getParent());
        all.hasNext(); ) {
      org.apache.hadoop.fs.FileStatus file = all.next();
      if (file.getPath().getName().compareTo(first.getName()) >= 0) {
        found.add(convert(file));
      }
    }
    return found.stream().sorted(Comparator.comparing(FileStatus::getPath)).toList();
  }

  @Override
  public InputFile read(String path, long size) {
    return new HadoopInputFile(files, new Path(path), size);
  }

  @Override
  public OutputStream create(String path) throws IOException {
    return files.create(new Path(path));
  }

  @Override
  public void put(String path, Content content, boolean overwrite) throws IOException {
    var file = new Path(path);
    try {
      if (kind.renames()) {
        putByRename(file, content, overwrite);
      } else if (kind == Kind.S3 && !overwrite) {
        FSDataOutputStreamBuilder<?, ?> conditional = files.createFile(file);
        write(
            conditional
                .overwrite(true)
                .must("fs.option.create.conditional.overwrite", true)
                .build(),
            content);
      } else if (kind == Kind.S3) {
        write(files.create(file, true), content);
      } else {
        putUninterrupted(file, content, overwrite);
      }
    } catch (IllegalArgumentException e) {
      throw new PipelineException(
          "this file system client cannot make conditional writes. Use " + kind.artifact + ".", e);
    } catch (IOException e) {
      if (String.valueOf(e.getMessage()).contains("Conditional Writes Unavailable")) {
        throw new PipelineException(
            "conditional writes are turned off by 'fs.s3a.create.conditional.enabled', so two"
                + " writers could overwrite each other's commits.",
            e);
      } else if (!overwrite && isConflict(e)) {
        throw (IOException) new FileAlreadyExistsException(path).initCause(e);
      }
      throw e;
    }
  }

  /**
   * An interrupt makes the GCS connector publish what it has so far, so the upload gets a thread
   * that no cancel reaches. Without overwrite it is conditional on generation 0.
   */
  private void putUninterrupted(Path file, Content content, boolean overwrite) throws IOException {
    var upload = new CompletableFuture<Optional<Throwable>>();
    Thread.ofPlatform()
        .name("delta-upload")
        .daemon()
        .start(() -> {
          try {
            write(files.create(file, overwrite), content);
            upload.complete(Optional.empty());
          } catch (Throwable e) {
            upload.complete(Optional.of(e));
          }
        });
    Optional<Throwable> failure = upload.join();
    if (failure.isPresent()) {
      ExceptionUtils.rethrowIOException(failure.get());
    }
  }

  private void putByRename(Path file, Content content, boolean overwrite) throws IOException {
    var staged =
        new Path(file.getParent(), "." + file.getName() + "." + UUID.randomUUID() + ".tmp");
    boolean renamed = false;
    try {
      write(files.create(staged), content);
      if (overwrite) {
        files.delete(file, false);
      }
      renamed = files.rename(staged, file);
      if (!renamed) {
        throw files.exists(file)
            ? new FileAlreadyExistsException(file.toString())
            : new IOException("Cannot rename " + staged + " to " + file);
      }
    } finally {
      if (!renamed) {
        files.delete(staged, false);
      }
    }
  }

  /** Closing an object store's stream publishes it, so a failed one is aborted or left open. */
  private static void write(FSDataOutputStream out, Content content) throws IOException {
    try {
      content.writeTo(out);
    } catch (IOException | RuntimeException e) {
      if (out.hasCapability(StreamCapabilities.ABORTABLE_STREAM)) {
        out.abort();
      }
      throw e;
    }
    out.close();
  }

  /** The clients are optional, so their exceptions are known by name. */
  private static boolean isConflict(IOException failure) {
    return ExceptionUtils.findThrowable(
            failure,
            cause ->
                cause
                        .getClass()
                        .getSimpleName()
                        .matches("FileAlreadyExistsException|RemoteFileChangedException")
                    || String.valueOf(cause.getMessage())
                        .matches("(?s).*(412 Precondition Failed|ConditionalRequestConflict).*"))
        .isPresent();
  }

  /** Some stores that speak S3 accept the condition and ignore it. */
  @Override
  public void requireAtomicCreate(String folder) throws IOException {
    String probe = folder + "/.probe-" + UUID.randomUUID();
    put(probe, out -> out.write(1), false);
    try {
      put(probe, out -> out.write(2), false);
    } catch (FileAlreadyExistsException refused) {
      return;
    } finally {
      delete(probe);
    }
    throw new PipelineException(
        "the store at "
            + folder
            + " let a file be created twice, so two writers could overwrite each other's commits."
            + " It must support conditional writes (If-None-Match).");
  }

  @Override
  public void createFolder(String path) throws IOException {
    files.mkdirs(new Path(path));
  }

  @Override
  public boolean delete(String path) throws IOException {
    return files.delete(new Path(path), false);
  }

  @Override
  public void close() throws IOException {
    files.close();
  }

  private static FileStatus convert(org.apache.hadoop.fs.FileStatus file) {
    return FileStatus.of(file.getPath().toString(), file.getLen(), file.getModificationTime());
  }
}
