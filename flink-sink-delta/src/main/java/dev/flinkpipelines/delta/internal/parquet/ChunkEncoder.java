package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.row.ByteSink;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageWriter;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/**
 * Encodes one column of one row group, page by page. It starts with a dictionary and gives that up
 * for good when the first page gains nothing by it or the dictionary grows too large.
 */
abstract sealed class ChunkEncoder permits NumberEncoder, BytesEncoder {
  private static final int MAX_DICTIONARY_BYTES = 1 << 20;
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  final PrimitiveType type;

  /** The dictionary's entries, in plain encoding. */
  final ByteSink dictionary = new ByteSink();

  int entries;

  private final ColumnDescriptor column;
  private boolean triesDictionary;
  private int entriesInUse;
  private int bytesInUse;

  ChunkEncoder(ColumnDescriptor column, boolean triesDictionary) {
    this.column = column;
    this.type = column.getPrimitiveType();
    this.triesDictionary = triesDictionary;
  }

  static ChunkEncoder of(ColumnDescriptor column) {
    return switch (column.getPrimitiveType().getPrimitiveTypeName()) {
      case BINARY, FIXED_LEN_BYTE_ARRAY -> new BytesEncoder(column);
      default -> new NumberEncoder(column);
    };
  }

  /** Finds or adds each present value in the dictionary. */
  abstract void lookUp(ColumnBuffer values, int[] ids);

  /** Frees the hash table; the entries stay. */
  abstract void dropLookup();

  abstract long lookupMemory();

  abstract long plainSize(ColumnBuffer values);

  /** Returns the values in plain encoding, which may be appended to {@code levels}. */
  abstract BytesInput plainPage(ByteSink levels, ColumnBuffer values);

  /** Adds the least and greatest value. The ids are given if the page uses the dictionary. */
  abstract void addBounds(ColumnBuffer values, int @Nullable [] ids, Statistics<?> statistics);

  final void writePage(ColumnBuffer values, int rows, PageScratch scratch, PageWriter pages)
      throws IOException {
    ByteSink page = scratch.page;
    page.clear();
    int[] ints = scratch.ints(values.size());
    int defined = column.getMaxDefinitionLevel();
    writeLevels(values.repetitions, values.size(), column.getMaxRepetitionLevel(), 0, ints, page);
    writeLevels(values.shortfalls, values.size(), defined, defined, ints, page);

    boolean usesDictionary = triesDictionary && values.present > 0 && encodeIds(values, ints, page);
    Statistics<?> statistics = ChunkStatistics.create(type);
    statistics.incrementNumNulls(values.nulls);
    if (values.present > 0) {
      addBounds(values, usesDictionary ? ints : null, statistics);
    }
    BytesInput content =
        usesDictionary ? BytesInput.from(page.array(), 0, page.size()) : plainPage(page, values);
    pages.writePage(
        content,
        values.size(),
        rows,
        statistics,
        Encoding.RLE,
        Encoding.RLE,
        usesDictionary ? Encoding.RLE_DICTIONARY : Encoding.PLAIN);
  }

  final void finish(PageWriter pages) throws IOException {
    if (entriesInUse > 0) {
      pages.writeDictionaryPage(
          new DictionaryPage(
              BytesInput.from(dictionary.array(), 0, bytesInUse), entriesInUse, Encoding.PLAIN));
    }
  }

  final long memory() {
    return dictionary.array().length + lookupMemory();
  }

  final int dictionaryBytes() {
    return bytesInUse;
  }

  private boolean encodeIds(ColumnBuffer values, int[] ids, ByteSink page) {
    lookUp(values, ids);
    int bitWidth = Math.max(1, HybridEncoder.bitWidth(entries - 1));
    boolean gains =
        entriesInUse > 0
            || dictionary.size() + (long) values.present * bitWidth / Byte.SIZE < plainSize(values);
    if (!gains || dictionary.size() > MAX_DICTIONARY_BYTES) {
      triesDictionary = false;
      dropLookup();
      return false;
    }
    entriesInUse = entries;
    bytesInUse = dictionary.size();
    page.write(bitWidth);
    HybridEncoder.encode(ids, values.present, bitWidth, page);
    return true;
  }

  private static void writeLevels(
      ColumnBuffer.Levels levels, int count, int max, int base, int[] ints, ByteSink page) {
    if (max == 0) {
      return;
    }
    int prefix = page.reserve(Integer.BYTES);
    if (levels.areZero()) {
      HybridEncoder.run(base, count, HybridEncoder.bitWidth(max), page);
    } else {
      levels.copyTo(ints, base);
      HybridEncoder.encode(ints, count, HybridEncoder.bitWidth(max), page);
    }
    INT.set(page.array(), prefix, page.size() - prefix - Integer.BYTES);
  }
}
