package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.failure.PipelineException;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** Converts a {@link Row}, record, POJO or tuple to a row. */
final class StructConverter implements Converters.Converter {
  private final RowType type;
  private final String path;
  private final String[] names;
  private final Converters.Converter[] converters;
  private final Field[] fields;
  private @Nullable Class<?> fieldOwner;
  private @Nullable Class<?> avroClass;
  private @Nullable AvroFields avro;

  StructConverter(RowType type, String path) {
    this.type = type;
    this.path = path;
    this.names = type.getFieldNames().toArray(String[]::new);
    this.converters = new Converters.Converter[names.length];
    this.fields = new Field[names.length];
    Arrays.setAll(
        converters, i -> Converters.of(type.getTypeAt(i), ColumnTypes.child(path, names[i])));
  }

  @Override
  public Object convert(Object value) {
    if (value.getClass() != fieldOwner) {
      if (value instanceof Row row) {
        return fromRow(row);
      } else if (value instanceof RowData) {
        return value;
      } else if (value.getClass() == avroClass || Avro.isGenericRecord(value.getClass())) {
        avroClass = value.getClass();
        avro = avro == null ? new AvroFields(type.getFieldNames(), path) : avro;
        return fromRow(avro.read(value));
      }
      findFields(value);
    }
    var converted = new GenericRowData(fields.length);
    try {
      for (int i = 0; i < fields.length; i++) {
        converted.setField(i, converters[i].convertNullable(fields[i].get(value)));
      }
    } catch (IllegalAccessException e) {
      throw new PipelineException("the fields of " + value.getClass() + " cannot be read.", e);
    }
    return converted;
  }

  private RowData fromRow(Row row) {
    Set<String> named = row.getFieldNames(false);
    if (named == null ? row.getArity() != names.length : !type.getFieldNames().containsAll(named)) {
      throw new PipelineException(
          "a Row has %s fields, but its declared type is %s."
              .formatted(named == null ? row.getArity() : "the " + named, type));
    }
    var converted = new GenericRowData(row.getKind(), names.length);
    for (int i = 0; i < names.length; i++) {
      converted.setField(
          i,
          converters[i].convertNullable(named == null ? row.getField(i) : row.getField(names[i])));
    }
    return converted;
  }

  private void findFields(Object value) {
    fieldOwner = null;
    Map<String, Field> declared = new HashMap<>();
    ObjectFields.all(value.getClass())
        .forEach(field -> declared.putIfAbsent(field.getName(), field));
    for (int i = 0; i < names.length; i++) {
      Field field = declared.get(names[i]);
      if (field == null || !field.trySetAccessible()) {
        throw Converters.mismatch(value, type, path);
      }
      fields[i] = field;
    }
    fieldOwner = value.getClass();
  }
}
