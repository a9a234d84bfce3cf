package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Variants;
import dev.flinkpipelines.internal.row.Boxer;
import dev.flinkpipelines.internal.row.Elements;
import dev.flinkpipelines.internal.row.MissingValueException;
import dev.flinkpipelines.internal.row.RowAccessor;
import dev.flinkpipelines.internal.row.ValueAccessor;
import dev.flinkpipelines.internal.row.ValueSink;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.variant.Variant;
import org.jspecify.annotations.Nullable;

/**
 * Takes one field into the buffers of the leaf columns under it, with Parquet's definition and
 * repetition levels. A tree of these is built once per schema and serves flat and nested rows
 * alike.
 */
abstract sealed class FieldWriter extends ValueSink
    permits LeafWriter,
        FieldWriter.Casting,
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

  /**
   * Returns a field's writer.
   *
   * @param source null if the rows lack the field
   */
  static FieldWriter of(
      Shape.Field field,
      @Nullable ValueAccessor source,
      int parentDefined,
      int depth,
      RowBatch batch) {
    return switch (field.shape()) {
      case Shape.Leaf(LogicalType type, Shape.Cast cast) -> {
        var leaf = new LeafWriter(field, type, parentDefined, new ColumnBuffer(batch));
        yield cast == null || source == null
            ? leaf
            : new Casting(field, parentDefined, source, cast, leaf);
      }
      case Shape.Struct struct ->
          new StructWriter(field, struct, source, parentDefined, depth, batch);
      case Shape.Document _ -> new VariantWriter(field, parentDefined, depth, batch);
      case Shape.ListOf _, Shape.MapOf _ ->
          new CollectionWriter(field, source, parentDefined, depth, batch);
    };
  }

  @Override
  public final void putNull() {
    if (required) {
      throw new PipelineException(
          "column '" + path + "' is NOT NULL, but a row has no value for it.",
          new MissingValueException());
    }
    writeNothing(defined - 1);
  }

  void writeNothing(int definition) {
    for (LeafWriter leaf : leaves) {
      leaf.writeNothing(definition);
    }
  }

  /** Writes a single value that the file holds in another type, or within a limit. */
  static final class Casting extends FieldWriter {
    private final Boxer given;
    private final Shape.Cast cast;
    private final ValueAccessor stored;
    private final GenericRowData row = new GenericRowData(1);

    Casting(
        Shape.Field field,
        int parentDefined,
        ValueAccessor source,
        Shape.Cast cast,
        LeafWriter leaf) {
      super(field, parentDefined);
      this.given = new Boxer(source);
      this.cast = cast;
      this.stored = new ValueAccessor(((Shape.Leaf) field.shape()).type(), path);
      leaves.add(leaf);
    }

    @Override
    public void putBits(long bits) {
      given.putBits(bits);
      write();
    }

    @Override
    public void putText(String text) {
      given.putText(text);
      write();
    }

    @Override
    public void putBytes(byte[] bytes, int from, int count) {
      given.putBytes(bytes, from, count);
      write();
    }

    @Override
    public void putObject(Object value) {
      given.putObject(value);
      write();
    }

    private void write() {
      row.setField(0, given.take());
      row.setField(0, cast.read(row, 0));
      stored.copy(row, 0, leaves.getFirst());
    }
  }

  static final class StructWriter extends FieldWriter {
    private final RowAccessor accessor;
    private final ValueSink[] present;
    private final FieldWriter[] absent;

    StructWriter(
        Shape.Field field,
        Shape.Struct struct,
        @Nullable ValueAccessor source,
        int parentDefined,
        int depth,
        RowBatch batch) {
      super(field, parentDefined);
      accessor =
          new RowAccessor(
              source == null ? new ValueAccessor(struct.source(), "") : source,
              struct.fields().stream()
                  .mapToInt(Shape.Field::position)
                  .filter(position -> position != Shape.Field.ABSENT)
                  .toArray());
      Iterator<ValueAccessor> sources = accessor.columns().iterator();
      List<FieldWriter> present = new ArrayList<>();
      List<FieldWriter> absent = new ArrayList<>();
      for (Shape.Field child : struct.fields()) {
        boolean isAbsent = child.position() == Shape.Field.ABSENT;
        FieldWriter writer = of(child, isAbsent ? null : sources.next(), defined, depth, batch);
        (isAbsent ? absent : present).add(writer);
        leaves.addAll(writer.leaves);
      }
      this.present = present.toArray(ValueSink[]::new);
      this.absent = absent.toArray(FieldWriter[]::new);
    }

    @Override
    public void putObject(Object struct) {
      accessor.copy(struct, present);
      for (FieldWriter field : absent) {
        field.putNull();
      }
    }
  }

  static final class VariantWriter extends FieldWriter {
    private final StructWriter parts;

    VariantWriter(Shape.Field field, int parentDefined, int depth, RowBatch batch) {
      super(field, parentDefined);
      parts =
          new StructWriter(field, Shape.Document.parts(path), null, parentDefined, depth, batch);
      leaves.addAll(parts.leaves);
    }

    @Override
    public void putObject(Object value) {
      var variant = (Variant) value;
      parts.putObject(GenericRowData.of(Variants.valueOf(variant), Variants.metadataOf(variant)));
    }
  }

  /** Writes an array, or a map as its two arrays side by side. */
  static final class CollectionWriter extends FieldWriter {
    private final int depth;
    private final List<Side> sides = new ArrayList<>();

    private record Side(Elements elements, FieldWriter writer) {}

    CollectionWriter(
        Shape.Field field,
        @Nullable ValueAccessor source,
        int parentDefined,
        int parentDepth,
        RowBatch batch) {
      super(field, parentDefined);
      depth = parentDepth + 1;
      if (field.shape() instanceof Shape.MapOf(Shape.Field key, Shape.Field value)) {
        add(key, source == null ? null : Elements.keysOf(source), batch);
        add(value, source == null ? null : Elements.valuesOf(source), batch);
      } else {
        add(
            ((Shape.ListOf) field.shape()).element(),
            source == null ? null : Elements.valuesOf(source),
            batch);
      }
    }

    private void add(Shape.Field field, @Nullable Elements elements, RowBatch batch) {
      FieldWriter writer =
          of(field, elements == null ? null : elements.element(), defined + 1, depth, batch);
      leaves.addAll(writer.leaves);
      if (elements != null) {
        sides.add(new Side(elements, writer));
      }
    }

    @Override
    public void putObject(Object collection) {
      for (Side side : sides) {
        int size = side.elements.open(collection);
        if (size == 0) {
          side.writer.writeNothing(defined);
        }
        for (int i = 0; i < size; i++) {
          // The first element has the level that an outer collection has set.
          for (int leaf = 0; i > 0 && leaf < side.writer.leaves.size(); leaf++) {
            side.writer.leaves.get(leaf).column.repeat(depth);
          }
          side.elements.copy(i, side.writer);
        }
      }
    }
  }
}
