package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.delta.DeltaSink;
import java.io.File;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.net.URI;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.util.Progressable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Delta tables on HDFS, and the one trait of the GCS connector that could harm a log. */
class HadoopStoresITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();

  @Test
  @Tag("interop")
  void twoFlowsUpsertOnHdfsPastCheckpointsCompactionAndACrash() throws Exception {
    try (MiniDFSCluster hdfs =
        new MiniDFSCluster.Builder(new Configuration(), rig.folder.resolve("hdfs").toFile())
            .build()) {
      String path = hdfs.getURI() + "/table";
      rig.define().createSink("out", DeltaSink.path(path).keys("id").build());
      DataStream<Long> numbers = rig.pipeline.view("numbers", feed.in(rig.env));
      for (int half : List.of(0, 1)) {
        rig.pipeline.appendFlow(
            "half" + half,
            "out",
            numbers
                .filter(n -> n % 2 == half)
                .map(n -> new SharedTableITCase.Versioned(n % 60, n)));
      }
      rig.start();
      for (int rows = 10; rows < 120; rows += 10) {
        rig.checkpoint(feed.upTo(rows));
      }
      rig.crash(feed);
      feed.upTo(120).end();
      rig.run.awaitTermination();

      assertThat(ObjectStoreITCase.read(path, Map.of())).isEqualTo(numbers(120).subList(60, 120));
      assertThat(ObjectStoreITCase.stream(rig, Map.of(), "path", path))
          .isEqualTo(numbers(120).subList(60, 120));
      assertThat(hdfs.getFileSystem().listStatus(new org.apache.hadoop.fs.Path(path, "_delta_log")))
          .extracting(file -> file.getPath().getName())
          .contains("_last_checkpoint")
          .noneMatch(name -> name.startsWith(".probe"));
    }
  }

  /** Stands in for the GCS connector, which publishes what it has so far when it is interrupted. */
  public static final class Truncating extends RawLocalFileSystem {
    static final CountDownLatch UPLOADING = new CountDownLatch(1);
    static final CountDownLatch CANCELLED = new CountDownLatch(1);

    @Override
    public URI getUri() {
      return URI.create("gs://bucket");
    }

    @Override
    public org.apache.hadoop.fs.FileStatus getFileStatus(org.apache.hadoop.fs.Path path)
        throws IOException {
      File file = pathToFile(path);
      if (!file.exists()) {
        throw new java.io.FileNotFoundException(path.toString());
      }
      return new org.apache.hadoop.fs.FileStatus(
          file.length(), file.isDirectory(), 1, 1, file.lastModified(), makeQualified(path));
    }

    @Override
    public FSDataOutputStream create(
        org.apache.hadoop.fs.Path path,
        boolean overwrite,
        int buffer,
        short copies,
        long block,
        Progressable progress)
        throws IOException {
      FSDataOutputStream file = super.create(path, overwrite, buffer, copies, block, progress);
      return !path.getName().equals("%020d.json".formatted(1))
          ? file
          : new FSDataOutputStream(
              new FilterOutputStream(file) {
                @Override
                public void write(byte[] bytes, int from, int count) throws IOException {
                  file.write(bytes, from, count / 2);
                  UPLOADING.countDown();
                  try {
                    CANCELLED.await();
                  } catch (InterruptedException e) {
                    file.close();
                    throw new IOException(e);
                  }
                  file.write(bytes, from + count / 2, count - count / 2);
                }
              },
              null);
    }
  }

  @Test
  void aCancelLeavesNoHalfOfACommitOnGcs() throws Exception {
    var table = new Table(rig.path("table"));
    rig.define(
        DeltaSink.path("gs://bucket" + table.path())
            .option("fs.gs.impl", Truncating.class.getName())
            .build(),
        feed::in);
    rig.start();
    rig.checkpoint(feed.upTo(10));
    Truncating.UPLOADING.await();
    Thread committer =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().endsWith("commit-rows"))
            .max(Comparator.comparingLong(Thread::threadId))
            .orElseThrow();

    committer.interrupt();
    Rig.eventually(() -> assertThat(committer.isInterrupted()).isFalse());
    Truncating.CANCELLED.countDown();
    rig.run.close();

    assertThat(table.numbers()).isEqualTo(numbers(10));
  }
}
