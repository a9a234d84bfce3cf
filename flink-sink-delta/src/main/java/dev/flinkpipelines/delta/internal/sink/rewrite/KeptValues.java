package dev.flinkpipelines.delta.internal.sink.rewrite;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.SchemaMatch;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.schema.Unfilled;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.wording.Names;
import io.delta.kernel.types.StructField;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Carries the values that a flow lacks, and the ids of tracked rows, over from the rows that its
 * upserts replace. A staged row that gets any is written again, to a file of its own commit.
 */
public final class KeptValues {
  private final String table;
  private final TableStore store;
  private final TableLayout layout;
  private final List<Unfilled> unfilled;
  private final DataFileWriter.Limits limits;

  /** A row of a staged file. */
  record Place(int file, int row) {}

  public KeptValues(
      String table,
      TableStore store,
      TableLayout layout,
      List<Unfilled> unfilled,
      DataFileWriter.Limits limits) {
    this.table = table;
    this.store = store;
    List<StructField> rowId = layout.rowTrackingColumns().stream().limit(1).toList();
    this.layout = layout.verbatim().plus(rowId);
    this.unfilled =
        Stream.concat(
                unfilled.stream(),
                rowId.stream().map(_ -> new Unfilled(layout.schema().length(), List.of())))
            .toList();
    this.limits = limits;
    requireSupport(layout, unfilled);
  }

  /** Refuses a table whose rows would have to be written again, and could not be. */
  public static void requireSupport(TableLayout layout, List<Unfilled> unfilled) {
    if (!unfilled.isEmpty()) {
      SchemaMatch.of(
          layout.verbatim(),
          (RowType)
              DeltaTypes.toFlink(layout.verbatim().schema())
                  .filter(_ -> layout.allowsCopies())
                  .orElseThrow(() ->
                      new PipelineException(
                          "an upsert must keep the values of %s, but the table has a type that this sink cannot write."
                              .formatted(Names.quoted(Unfilled.names(unfilled, layout))))));
    }
  }

  boolean areNone() {
    return unfilled.isEmpty();
  }

  /**
   * Writes staged rows again with their predecessors' values, and returns the new files.
   *
   * @param heirs by old file and row, the staged row that replaces it
   * @param replaced hears of each staged row that was written again
   */
  List<DataFile> carryOver(
      Map<TableFile, Map<Integer, Place>> heirs, List<DataFile> staged, Consumer<Place> replaced)
      throws IOException {
    if (heirs.isEmpty()) {
      return List.of();
    }
    Map<Integer, Map<Integer, GenericRowData>> inherited = read(heirs);
    var reader = new FileReader(table, store, layout, layout.schema().fields());
    try (var writer = new DataFileWriter(table, store, layout, reader.type(), limits)) {
      for (Map.Entry<Integer, Map<Integer, GenericRowData>> file : inherited.entrySet()) {
        reader.read(
            TableFile.of(staged.get(file.getKey())),
            (row, index) -> {
              GenericRowData old = file.getValue().get(index);
              if (old != null) {
                for (int i = 0; i < unfilled.size(); i++) {
                  fill(row, unfilled.get(i), old.getField(i));
                }
                writer.write(row);
                replaced.accept(new Place(file.getKey(), index));
              }
            });
      }
      return writer.flush();
    }
  }

  /** Returns the old values by staged file and row. Where all are null there is nothing to keep. */
  private Map<Integer, Map<Integer, GenericRowData>> read(Map<TableFile, Map<Integer, Place>> heirs)
      throws IOException {
    Map<Integer, Map<Integer, GenericRowData>> inherited = new TreeMap<>();
    var reader =
        new FileReader(
            table,
            store,
            layout,
            unfilled.stream().map(column -> layout.schema().at(column.position())).toList());
    for (Map.Entry<TableFile, Map<Integer, Place>> file : heirs.entrySet()) {
      reader.read(
          file.getKey(),
          RoaringBitmap.bitmapOfUnordered(
              file.getValue().keySet().stream().mapToInt(Integer::intValue).toArray()),
          (row, index) -> {
            if (layout.tracksRows() && row.isNullAt(row.getArity() - 1)) {
              row.setField(row.getArity() - 1, file.getKey().rowId(index));
            }
            if (!IntStream.range(0, row.getArity()).allMatch(row::isNullAt)) {
              Place heir = requireNonNull(file.getValue().get(index));
              inherited.computeIfAbsent(heir.file(), _ -> new HashMap<>()).put(heir.row(), row);
            }
          });
    }
    return inherited;
  }

  /** A struct that the flow has set to null stays null. */
  private static void fill(GenericRowData row, Unfilled field, @Nullable Object old) {
    if (field.fields().isEmpty()) {
      row.setField(field.position(), old);
    } else if (row.getField(field.position()) instanceof GenericRowData struct
        && old instanceof GenericRowData oldStruct) {
      field.fields().forEach(inner -> fill(struct, inner, oldStruct.getField(inner.position())));
    }
  }
}
