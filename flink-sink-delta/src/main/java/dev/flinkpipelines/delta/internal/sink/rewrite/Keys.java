package dev.flinkpipelines.delta.internal.sink.rewrite;

import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.TableProperties;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.table.data.StringData;
import org.jspecify.annotations.Nullable;

/**
 * How a keyed sink tells its rows apart.
 *
 * @param sequenceBy the column whose highest value wins, or null if the last change wins
 */
public record Keys(List<String> columns, @Nullable String sequenceBy, Kind kind) {
  /** What the columns are to the rows. */
  public enum Kind {
    /** One row has each value, and none has null. */
    PRIMARY,
    /** The same, but the flow has dropped late changes already, so a delete may have a sequence. */
    SEQUENCED,
    /** One row has each value, and null is a value. */
    GROUP,
    /** They are all columns. Equal rows are counted, and a retraction takes out one of them. */
    WHOLE_ROW
  }

  /** The older stored forms have no kind. */
  public Keys {
    kind = Objects.requireNonNullElse(kind, Kind.PRIMARY);
  }

  /** The folder, under the table, of the files that list deleted keys. VACUUM clears it. */
  public static final String DELETES = "pipelines-deletes/";

  /** The folder of those that only an UPDATE_BEFORE took out, so that they may be back at once. */
  public static final String RETRACTIONS = DELETES + "updates/";

  /** The folder of what writers have looked up for their commits. */
  static final String LOOKUPS = DELETES + "lookups/";

  /** The {@link #plain} form of null. */
  static final Object NULL = List.of();

  /** Refuses a table that upserts cannot be written to. */
  public static void requireSupport(TableLayout table, String name) {
    if (table.isEnabled(TableProperties.APPEND_ONLY)) {
      throw new PipelineException(
          "the table is append-only (delta.appendOnly), so it cannot take upserts.");
    } else if ((table.hasChangeFeed() || table.tracksRows()) && !table.allowsCopies()) {
      throw new PipelineException(
          "the table's change data feed or row tracking needs its rows to be copied, but it has a"
              + " type that this sink cannot write.");
    } else if (!table.isEnabled("delta.enableDeletionVectors")
        || !table.features().contains("deletionVectors")) {
      throw new PipelineException(
          "upserts need deletion vectors. Run: ALTER TABLE "
              + name
              + " SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')");
    }
  }

  public Keys withoutSequence() {
    return new Keys(columns, null, kind);
  }

  /** Returns the layout of a file of deleted keys: the table's key columns, and the sequence's. */
  public TableLayout deletesLayout(TableLayout table) {
    return kind == Kind.WHOLE_ROW
        ? table
        : table.only(
            Stream.concat(columns.stream(), Stream.ofNullable(sequenceBy))
                .map(table::column)
                .distinct()
                .toList());
  }

  /** Returns a value in a form that is equal, and ordered, as SQL has it. */
  static Object plain(@Nullable Object value) {
    return switch (value) {
      case StringData text -> text.toString();
      case byte[] bytes -> ByteBuffer.wrap(bytes.clone());
      case Float number -> number + 0.0;
      case Double number -> number + 0.0;
      case null -> NULL;
      default -> value;
    };
  }

  /**
   * Compares two values of the sequence column. A null, which only old rows can have, is lowest.
   */
  @SuppressWarnings("unchecked") // The column is a number, string, date or timestamp.
  public static int compare(@Nullable Object one, @Nullable Object other) {
    return one == null || other == null
        ? Boolean.compare(one != null, other != null)
        : ((Comparable<Object>) one).compareTo(other);
  }

  static boolean listsDeletes(DataFile file) {
    return file.path().startsWith(DELETES);
  }
}
