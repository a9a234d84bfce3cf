package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Variants;
import dev.flinkpipelines.internal.row.ElementRow;
import dev.flinkpipelines.internal.row.MissingValueException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.variant.Variant;
import org.jspecify.annotations.Nullable;

/**
 * Copies one field into the buffers of the leaf columns under it, with Parquet's definition and
 * repetition levels. A tree of these is built once per schema and serves flat and nested rows
 * alike.
 */
abstract sealed class FieldWriter
    permits LeafWriter,
        FieldWriter.StructWriter,
        FieldWriter.VariantWriter,
        FieldWriter.CollectionWriter {
  final String path;

  /** The definition level of a value that is present. */
  final int defined;

  private final boolean required;
  final List<LeafWriter> leaves = new ArrayList<>();

  FieldWriter(Shape.Field field, int parentDefined) {
    this.path = field.path();
    this.required = field.required();
    this.defined = required ? parentDefined : parentDefined + 1;
  }

  static FieldWriter of(Shape.Field field, int parentDefined, int depth, RowBatch batch) {
    return switch (field.shape()) {
      case Shape.Leaf leaf -> new LeafWriter(field, leaf, parentDefined, new ColumnBuffer(batch));
      case Shape.Struct struct -> new StructWriter(field, struct, parentDefined, depth, batch);
      case Shape.Document _ -> new VariantWriter(field, parentDefined, depth, batch);
      case Shape.ListOf _, Shape.MapOf _ ->
          new CollectionWriter(field, parentDefined, depth, batch);
    };
  }

  /** Writes a value that is not null. */
  abstract void writePresent(RowData row, int position, int repetition);

  final void write(RowData row, int position, int repetition) {
    if (position == Shape.Field.ABSENT || row.isNullAt(position)) {
      writeNull(repetition);
    } else if (this instanceof LeafWriter leaf) {
      // Spelled out so that the JIT inlines the common case whatever other shapes it has seen.
      leaf.writePresent(row, position, repetition);
    } else {
      writePresent(row, position, repetition);
    }
  }

  final void writeNull(int repetition) {
    if (required) {
      throw new PipelineException(
          "column '" + path + "' is NOT NULL, but a row has no value for it.",
          new MissingValueException());
    }
    writeNothing(defined - 1, repetition);
  }

  void writeNothing(int definition, int repetition) {
    for (LeafWriter leaf : leaves) {
      leaf.writeNothing(definition, repetition);
    }
  }

  static final class StructWriter extends FieldWriter {
    final int arity;
    final FieldWriter[] fields;
    final int[] positions;

    StructWriter(
        Shape.Field field, Shape.Struct struct, int parentDefined, int depth, RowBatch batch) {
      super(field, parentDefined);
      arity = struct.arity();
      fields =
          struct.fields().stream()
              .map(child -> of(child, defined, depth, batch))
              .toArray(FieldWriter[]::new);
      positions = struct.fields().stream().mapToInt(Shape.Field::position).toArray();
      Arrays.stream(fields).forEach(child -> leaves.addAll(child.leaves));
    }

    @Override
    void writePresent(RowData row, int position, int repetition) {
      writeFields(row.getRow(position, arity), repetition);
    }

    void writeFields(RowData struct, int repetition) {
      for (int i = 0; i < fields.length; i++) {
        fields[i].write(struct, positions[i], repetition);
      }
    }
  }

  static final class VariantWriter extends FieldWriter {
    private final StructWriter parts;

    VariantWriter(Shape.Field field, int parentDefined, int depth, RowBatch batch) {
      super(field, parentDefined);
      parts = new StructWriter(field, Shape.Document.parts(path), parentDefined, depth, batch);
      leaves.addAll(parts.leaves);
    }

    @Override
    void writePresent(RowData row, int position, int repetition) {
      Variant variant = row.getVariant(position);
      parts.writeFields(
          GenericRowData.of(Variants.valueOf(variant), Variants.metadataOf(variant)), repetition);
    }
  }

  /** Writes an array, or a map as its two arrays side by side. */
  static final class CollectionWriter extends FieldWriter {
    private final int depth;
    private final @Nullable FieldWriter keys;
    private final FieldWriter values;
    private final ElementRow keyRow = new ElementRow();
    private final ElementRow valueRow = new ElementRow();

    CollectionWriter(Shape.Field field, int parentDefined, int parentDepth, RowBatch batch) {
      super(field, parentDefined);
      depth = parentDepth + 1;
      if (field.shape() instanceof Shape.MapOf map) {
        keys = of(map.key(), defined + 1, depth, batch);
        values = of(map.value(), defined + 1, depth, batch);
        leaves.addAll(keys.leaves);
      } else {
        keys = null;
        values = of(((Shape.ListOf) field.shape()).element(), defined + 1, depth, batch);
      }
      leaves.addAll(values.leaves);
    }

    @Override
    void writePresent(RowData row, int position, int repetition) {
      if (keys == null) {
        writeAll(values, valueRow.of(row.getArray(position)), repetition);
      } else {
        MapData map = row.getMap(position);
        writeAll(keys, keyRow.of(map.keyArray()), repetition);
        writeAll(values, valueRow.of(map.valueArray()), repetition);
      }
    }

    private void writeAll(FieldWriter element, ElementRow elements, int repetition) {
      int size = elements.getArity();
      if (size == 0) {
        element.writeNothing(defined, repetition);
      }
      for (int i = 0; i < size; i++) {
        element.write(elements, i, i == 0 ? repetition : depth);
      }
    }
  }
}
