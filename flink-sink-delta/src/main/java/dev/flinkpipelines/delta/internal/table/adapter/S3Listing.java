package dev.flinkpipelines.delta.internal.table.adapter;

import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.s3a.S3AFileSystem;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;

/**
 * Lists a folder from a name on, which keeps the cost flat as a log grows. S3 can do that, but
 * Hadoop has no call for it and Delta's does not link against Hadoop 3.5. Only a job that writes to
 * S3 loads this class.
 */
public final class S3Listing {
  private S3Listing() {}

  /**
   * Returns the files beside {@code first} that sort at or after it, without those of subfolders.
   */
  public static List<FileStatus> from(FileSystem files, Path first) throws IOException {
    var s3 = (S3AFileSystem) files;
    String key = s3.pathToKey(first);
    ListObjectsV2Request request =
        s3.getRequestFactory()
            .newListObjectsV2RequestBuilder(s3.pathToKey(first.getParent()) + "/", "/", 1000)
            .startAfter(key.substring(0, key.length() - 1))
            .build();
    S3Client client = s3.getS3AInternals().getAmazonS3Client("Listing a Delta log");
    try (var _ = s3.createSpan("listFrom", key, null)) {
      return s3.createStoreContext()
          .getInvoker()
          .retry(
              "list",
              first.toString(),
              true,
              () ->
                  client.listObjectsV2Paginator(request).contents().stream()
                      .filter(object -> object.key().compareTo(key) >= 0)
                      .map(object ->
                          FileStatus.of(
                              s3.keyToQualifiedPath(object.key()).toString(),
                              object.size(),
                              object.lastModified().toEpochMilli()))
                      .sorted(Comparator.comparing(FileStatus::getPath))
                      .toList());
    }
  }
}
