package dev.flinkpipelines.delta.internal.source;

import dev.flinkpipelines.delta.internal.table.log.DeletionVector;
import java.util.Comparator;
import java.util.Map;
import org.apache.flink.api.connector.source.SourceSplit;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one version takes from a range of one file.
 *
 * @param commitMillis the version's time
 * @param schemaSince the version at which the enumerator last saw the schema change
 * @param schemaVersion the version whose schema it was planned with
 * @param uri the file's path as the log spells it
 * @param partition the text of each partition value by physical name
 * @param start the row groups whose middle is in the {@link #BYTES} from here are this split's
 * @param only the rows to take, unless they are all
 * @param except the rows to leave out
 * @param emitted how many of the rows have been sent
 */
record Split(
    long version,
    long commitMillis,
    long schemaSince,
    long schemaVersion,
    Kind kind,
    String uri,
    long size,
    long modified,
    Map<String, String> partition,
    long start,
    @Nullable DeletionVector only,
    @Nullable DeletionVector except,
    long emitted)
    implements SourceSplit {

  /** It is part of the stored format, since a restore plans the same splits again. */
  static final long BYTES = 32 << 20;

  /** The order of reading: by version, retractions first, and files as they were written. */
  static final Comparator<Split> ORDER =
      Comparator.comparingLong(Split::version)
          .thenComparing(Split::kind)
          .thenComparingLong(Split::modified)
          .thenComparing(Split::uri)
          .thenComparingLong(Split::start);

  /**
   * All splits have one id. Flink keeps a watermark and metrics for each id, and never frees all of
   * those; a reader's watermark must also outlive each file.
   */
  static final String ID = "table";

  /**
   * What the rows are, in reading order. A change file is read twice, for the two recorded kinds.
   */
  enum Kind {
    DELETES,
    RECORDED_RETRACTIONS,
    INSERTS,
    RECORDED_ADDITIONS
  }

  @Override
  public String splitId() {
    return ID;
  }

  long bytes() {
    return Math.min(BYTES, size - start);
  }

  Split after(long rows) {
    return new Split(
        version,
        commitMillis,
        schemaSince,
        schemaVersion,
        kind,
        uri,
        size,
        modified,
        partition,
        start,
        only,
        except,
        rows);
  }
}
