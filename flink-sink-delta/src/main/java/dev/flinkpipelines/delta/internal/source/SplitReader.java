package dev.flinkpipelines.delta.internal.source;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.parquet.ParquetRows;
import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.failure.PipelineException;
import java.io.Closeable;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.ExceptionUtils;
import org.apache.parquet.ParquetRuntimeException;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Turns splits into elements, one split after another. One thread at a time uses it. */
final class SplitReader<T> implements Closeable {
  private static final Map<String, RowKind> KINDS =
      Map.of(
          "insert",
          RowKind.INSERT,
          "update_preimage",
          RowKind.UPDATE_BEFORE,
          "update_postimage",
          RowKind.UPDATE_AFTER,
          "delete",
          RowKind.DELETE);

  /**
   * The file's batches are small enough for the CPU's cache, and too small to wake a thread for.
   */
  private static final int BATCHES_A_CALL = 16;

  private final SourceTable table;
  private final TypeInformation<T> type;

  private @Nullable ReadSchema<T> schema;

  private @Nullable Split split;
  private FileReader.@Nullable Cursor file;
  private @Nullable RoaringBitmap only;
  private RoaringBitmap except = new RoaringBitmap();
  private long toSkip;

  SplitReader(SourceTable table, TypeInformation<T> type) {
    this.table = table;
    this.type = type;
  }

  /** Returns a split's next elements, and none once it has ended. */
  List<T> next(Split wanted) throws IOException {
    return table.named(() -> {
      try {
        if (!wanted.equals(split)) {
          open(wanted);
        }
        return read(wanted);
      } catch (IOException | RuntimeException e) {
        throwIfLasting(wanted, e);
        throw e;
      }
    });
  }

  private void throwIfLasting(Split wanted, Exception failure) throws IOException {
    if (ExceptionUtils.findThrowable(
            failure,
            cause -> cause instanceof FileNotFoundException || cause instanceof NoSuchFileException)
        .isPresent()) {
      throw new PipelineException(
          "the file %s of version %d, or its deletion vector, is gone. VACUUM may have deleted it: raise delta.deletedFileRetentionDuration. %s"
              .formatted(wanted.uri(), wanted.version(), SourceTable.START_ANEW),
          failure);
    } else if (failure instanceof ParquetRuntimeException
        || (failure instanceof EOFException && isCutShort(wanted))
        || String.valueOf(failure.getMessage())
            .matches("(?s).*(is not a Parquet file|corrupted file|can not read class).*")) {
      throw new PipelineException(
          "the file %s of version %d is damaged, or has an encoding that cannot be read: %s"
              .formatted(wanted.uri(), wanted.version(), failure),
          failure);
    }
  }

  /** S3's client also reports a dropped connection as the end of a file. */
  private boolean isCutShort(Split wanted) throws IOException {
    return schema != null
        && table
            .store()
            .find(TableFile.location(schema.tablePath(), wanted.uri()))
            .filter(found -> found.getSize() < wanted.size())
            .isPresent();
  }

  private void open(Split next) throws IOException {
    closeFile();
    split = next;
    toSkip = next.emitted();
    if (schema == null || schema.version() < next.schemaSince()) {
      try {
        schema = ReadSchema.of(type, table.at(next.schemaVersion()), table);
      } catch (PipelineException _) {
        // A restored split may be older than the log, or than the type that reads it now.
        schema = ReadSchema.of(type, table.latest(), table);
      }
    }
    String tablePath = schema.tablePath();
    except =
        next.except() == null ? new RoaringBitmap() : next.except().load(table.engine(), tablePath);
    RoaringBitmap chosen =
        next.only() == null
            ? null
            : RoaringBitmap.andNot(next.only().load(table.engine(), tablePath), except);
    only = chosen;
    if (chosen != null && chosen.isEmpty()) {
      return;
    }
    Map<String, String> constants = new HashMap<>(next.partition());
    if (table.options().get(ReadOptions.CHANGE_FEED)) {
      constants.put(ReadSchema.COMMIT_VERSION, Long.toString(next.version()));
      constants.put(
          ReadSchema.COMMIT_TIMESTAMP, Instant.ofEpochMilli(next.commitMillis()).toString());
      if (!isRecorded(next)) {
        constants.put(
            ReadSchema.CHANGE_TYPE, next.kind() == Split.Kind.DELETES ? "delete" : "insert");
      }
    }
    file =
        (isRecorded(next) ? schema.changeFiles() : schema.files())
            .open(
                TableFile.location(tablePath, next.uri()),
                next.size(),
                constants,
                (middle, firstRow, endRow) ->
                    middle >= next.start()
                        && middle < next.start() + Split.BYTES
                        && (chosen == null || chosen.intersects(firstRow, endRow)));
  }

  private static boolean isRecorded(Split split) {
    return split.kind() == Split.Kind.RECORDED_RETRACTIONS
        || split.kind() == Split.Kind.RECORDED_ADDITIONS;
  }

  private List<T> read(Split from) throws IOException {
    List<T> elements = new ArrayList<>();
    for (int batches = 0;
        (elements.isEmpty() || batches < BATCHES_A_CALL) && file != null;
        batches++) {
      ParquetRows.Batch batch = file.next();
      int index = Math.toIntExact(batch.first());
      for (GenericRowData row : batch.rows()) {
        if (only == null ? !except.contains(index) : only.contains(index)) {
          take(row, from, elements);
        }
        index++;
      }
      if (batch.rows().isEmpty()) {
        closeFile();
      }
    }
    return elements;
  }

  private void take(GenericRowData stored, Split from, List<T> elements) {
    GenericRowData row = stored;
    RowKind kind = from.kind() == Split.Kind.DELETES ? RowKind.DELETE : RowKind.INSERT;
    if (isRecorded(from)) {
      row = new GenericRowData(stored.getArity() - 1);
      kind = KINDS.get(String.valueOf(stored.getField(row.getArity())));
      if (kind == null) {
        throw new PipelineException(
            "the change file " + from.uri() + " has a row without a valid _change_type.");
      } else if ((kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE)
          != (from.kind() == Split.Kind.RECORDED_RETRACTIONS)) {
        return;
      }
      for (int i = 0; i < row.getArity(); i++) {
        row.setField(i, stored.getField(i));
      }
    }
    if (toSkip > 0) {
      toSkip--;
    } else {
      elements.add(requireNonNull(schema).elements().make(row, kind));
    }
  }

  private void closeFile() throws IOException {
    try (FileReader.Cursor _ = file) {
      file = null;
    }
  }

  @Override
  public void close() throws IOException {
    try (table) {
      closeFile();
    }
  }
}
