package dev.flinkpipelines.delta.internal.table.data;

import dev.flinkpipelines.delta.internal.parquet.ParquetRows;
import dev.flinkpipelines.delta.internal.parquet.WantedField;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.Casts;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.StoredParquet;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.roaringbitmap.RoaringBitmap;

/**
 * Reads some of a table's columns from its files, deleted rows included. The source, upserts and
 * compaction share it.
 */
public final class FileReader {
  /** Takes a row, which is its own to keep, and its index in the file. */
  public interface Rows {
    void accept(GenericRowData row, int index) throws IOException;
  }

  private final String table;
  private final TableStore store;
  private final TableLayout layout;
  private final List<WantedField> wanted;
  private final boolean decodesText;

  /**
   * Reads columns in the table's own types, with text as its bytes. A column may be named twice.
   */
  public FileReader(String table, TableStore store, TableLayout layout, List<StructField> columns) {
    this(
        table,
        store,
        layout,
        columns.stream()
            .map(column ->
                new RowType.RowField(
                    column.getName(),
                    DeltaTypes.toFlink(column.getDataType())
                        .orElseThrow(() ->
                            new PipelineException(
                                "the table has a column of a type that this sink cannot"
                                    + " rewrite."))))
            .toList(),
        false);
  }

  /**
   * Reads columns in types that may be wider than the table's, and whose structs may have fewer
   * fields.
   *
   * @param decodesText whether strings will be used as Java's, and not as bytes
   */
  public FileReader(
      String table,
      TableStore store,
      TableLayout layout,
      List<RowType.RowField> columns,
      boolean decodesText) {
    this.table = table;
    this.store = store;
    this.layout = layout;
    this.decodesText = decodesText;
    this.wanted =
        columns.stream()
            .map(column ->
                field(layout.column(column.getName()), column.getType(), column.getName()))
            .toList();
  }

  private WantedField field(StructField field, LogicalType type, String path) {
    List<WantedField> children =
        switch (field.getDataType()) {
          case StructType struct when type instanceof RowType row ->
              row.getFields().stream()
                  .map(child ->
                      field(
                          struct.get(child.getName()),
                          child.getType(),
                          path + "." + child.getName()))
                  .toList();
          case ArrayType array ->
              List.of(field(array.getElementField(), type.getChildren().getFirst(), path));
          case MapType map ->
              List.of(
                  field(map.getKeyField(), type.getChildren().getFirst(), path),
                  field(map.getValueField(), type.getChildren().getLast(), path));
          default -> List.of();
        };
    return new WantedField(layout.physicalName(field), layout.fieldId(field), path, type, children);
  }

  /** Returns the columns, unless one is named twice. */
  public RowType type() {
    return new RowType(
        wanted.stream().map(column -> new RowType.RowField(column.path(), column.type())).toList());
  }

  /** Returns the names and ids by which files know the columns. */
  public List<WantedField> fields() {
    return wanted;
  }

  /** Reads a file, and returns how many rows it has. */
  public int read(TableFile file, Rows rows) throws IOException {
    int index = 0;
    try (Cursor cursor =
        open(file.location(table), file.size(), file.partitionValues(), ParquetRows.Groups.ALL)) {
      for (List<GenericRowData> batch = cursor.next().rows();
          !batch.isEmpty();
          batch = cursor.next().rows()) {
        for (GenericRowData row : batch) {
          rows.accept(row, index++);
        }
      }
    }
    return index;
  }

  /** Reads some of a file's rows, and no row group that has none of them. */
  public void read(TableFile file, RoaringBitmap chosen, Rows rows) throws IOException {
    try (Cursor cursor =
        open(
            file.location(table),
            file.size(),
            file.partitionValues(),
            (_, first, end) -> chosen.intersects(first, end))) {
      for (ParquetRows.Batch batch = cursor.next();
          !batch.rows().isEmpty();
          batch = cursor.next()) {
        int index = Math.toIntExact(batch.first());
        for (GenericRowData row : batch.rows()) {
          if (chosen.contains(index)) {
            rows.accept(row, index);
          }
          index++;
        }
      }
    }
  }

  /**
   * Opens a file.
   *
   * @param constants by physical name, the text of the columns that have one value in all its rows.
   *     Null is the empty text.
   */
  public Cursor open(
      String location, long size, Map<String, String> constants, ParquetRows.Groups groups)
      throws IOException {
    Map<Integer, Object> values = new HashMap<>();
    List<Optional<WantedField>> stored = new ArrayList<>();
    for (WantedField column : wanted) {
      String text = constants.get(column.name());
      if (text != null && !text.isEmpty()) {
        values.put(stored.size(), Casts.parse(text, column.type(), column.path()));
      }
      stored.add(text == null ? Optional.of(column) : Optional.empty());
    }
    ParquetFileReader file = StoredParquet.open(store, location, size);
    try {
      return new Cursor(new ParquetRows(file, stored, groups, decodesText), values);
    } catch (RuntimeException e) {
      file.close();
      throw e;
    }
  }

  /** An open file. */
  public record Cursor(ParquetRows file, Map<Integer, Object> constants) implements Closeable {
    /** Returns the next rows, or none at the end. */
    public ParquetRows.Batch next() throws IOException {
      ParquetRows.Batch batch = file.next();
      constants.forEach(
          (position, value) -> batch.rows().forEach(row -> row.setField(position, value)));
      return batch;
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }
}
