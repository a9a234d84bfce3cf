package dev.flinkpipelines.delta.internal.table.log;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A Parquet file as the log describes it.
 *
 * @param path relative to the table, not escaped
 * @param partitionValues by physical column name; a value may be null
 * @param statistics as JSON
 */
public record DataFile(
    String path,
    long size,
    long modificationTime,
    long rows,
    Map<String, @Nullable String> partitionValues,
    String statistics) {
  /** Returns the file as the parent of the folder that it was written for sees it. */
  public DataFile under(String folder) {
    return new DataFile(folder + path, size, modificationTime, rows, partitionValues, statistics);
  }

  /** Returns the path as the log spells it. */
  String uri() {
    try {
      return new URI(null, null, path, null).toASCIIString();
    } catch (URISyntaxException e) {
      throw new IllegalStateException("Our own file names are valid paths: " + path, e);
    }
  }
}
