package dev.flinkpipelines.delta.internal.sink.rewrite;

import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import java.io.IOException;
import java.util.List;
import org.apache.flink.table.data.StringData;
import org.roaringbitmap.RoaringBitmap;

/**
 * Writes a commit's part of a change data feed: each row that it takes out or adds, with the kind
 * of change.
 */
final class ChangeFiles {
  private static final String FOLDER = "_change_data";
  private static final StructField KIND = new StructField("_change_type", StringType.STRING, true);

  private ChangeFiles() {}

  static List<DataFile> write(
      String table,
      TableStore store,
      TableLayout layout,
      List<Edits.Edit> old,
      List<Edits.Edit> added,
      DataFileWriter.Limits limits)
      throws IOException {
    TableLayout withKind = layout.verbatim().plus(List.of(KIND));
    // No data file has that column, so it is read as null.
    var reader = new FileReader(table, store, withKind, withKind.schema().fields());
    try (var writer =
        new DataFileWriter(table + "/" + FOLDER, store, withKind, reader.type(), limits)) {
      for (Edits.Edit edit : old) {
        copy(
            reader,
            edit,
            RoaringBitmap.andNot(edit.after(), edit.before()),
            "update_preimage",
            "delete",
            writer);
      }
      for (Edits.Edit edit : added) {
        copy(
            reader,
            edit,
            RoaringBitmap.flip(edit.after(), 0, edit.rows()),
            "update_postimage",
            "insert",
            writer);
      }
      return writer.flush().stream().map(file -> file.under(FOLDER + "/")).toList();
    }
  }

  private static void copy(
      FileReader reader,
      Edits.Edit edit,
      RoaringBitmap rows,
      String update,
      String other,
      DataFileWriter writer)
      throws IOException {
    StringData updateKind = StringData.fromString(update);
    StringData otherKind = StringData.fromString(other);
    reader.read(
        edit.file(),
        rows,
        (row, index) -> {
          row.setField(row.getArity() - 1, edit.updates().contains(index) ? updateKind : otherKind);
          writer.write(row);
        });
  }
}
