package dev.flinkpipelines.delta.internal.parquet;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.Dictionary;
import org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.jspecify.annotations.Nullable;

/**
 * Reads one of a file's columns value by value. parquet-java decodes, and hands each value to
 * {@link Converter}.
 */
final class LeafReader implements FieldReader {
  private final ColumnDescriptor descriptor;
  private final int present;
  private final @Nullable Converter converter;
  private @Nullable ColumnReader column;

  /**
   * Prepares to read.
   *
   * @param values null if only the levels matter
   */
  LeafReader(ColumnDescriptor descriptor, @Nullable StoredValues values) {
    this.descriptor = descriptor;
    this.present = descriptor.getMaxDefinitionLevel();
    this.converter = values == null ? null : new Converter(values);
  }

  ColumnDescriptor descriptor() {
    return descriptor;
  }

  void begin(PageReadStore group) {
    column =
        new ColumnReaderImpl(
            descriptor,
            group.getPageReader(descriptor),
            converter == null ? new PrimitiveConverter() {} : converter,
            null);
  }

  int definition() {
    return requireNonNull(column).getCurrentDefinitionLevel();
  }

  /** Is 0 after the last value, as at the start of a row. */
  int repetition() {
    return requireNonNull(column).getCurrentRepetitionLevel();
  }

  @Override
  public @Nullable Object read() {
    ColumnReader values = requireNonNull(column);
    Object value = null;
    if (values.getCurrentDefinitionLevel() == present && converter != null) {
      values.writeCurrentValueToConverter();
      value = converter.value;
    }
    values.consume();
    return value;
  }

  @Override
  public List<LeafReader> leaves() {
    return List.of(this);
  }

  /** Converts each entry of a dictionary once. */
  private static final class Converter extends PrimitiveConverter {
    private final StoredValues values;
    private @Nullable Object value;
    private @Nullable Dictionary dictionary;
    private @Nullable Object[] entries = new Object[0];

    Converter(StoredValues values) {
      this.values = values;
    }

    @Override
    public boolean hasDictionarySupport() {
      return values.areShareable();
    }

    @Override
    public void setDictionary(Dictionary given) {
      dictionary = given;
      entries = new Object[given.getMaxId() + 1];
    }

    @Override
    public void addValueFromDictionary(int id) {
      if (entries[id] == null) {
        entries[id] = values.ofEntry(requireNonNull(dictionary), id);
      }
      value = entries[id];
    }

    @Override
    public void addBoolean(boolean stored) {
      value = stored;
    }

    @Override
    public void addInt(int stored) {
      value = values.of(stored);
    }

    @Override
    public void addLong(long stored) {
      value = values.of(stored);
    }

    @Override
    public void addFloat(float stored) {
      value = values.ofFloat(stored);
    }

    @Override
    public void addDouble(double stored) {
      value = stored;
    }

    @Override
    public void addBinary(Binary stored) {
      value = values.of(stored);
    }
  }
}
