package dev.flinkpipelines.delta.internal.parquet;

import java.util.List;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.jspecify.annotations.Nullable;

/** What to read from a row and how to store it: one tree for both sides. */
public sealed interface Shape {
  /**
   * A column, a field of a struct, or the element, key or value of a collection.
   *
   * @param name the name in the file
   * @param path the name in errors
   * @param position the index in the enclosing row, or {@link #ABSENT} to store nulls
   */
  record Field(
      String name, @Nullable Integer id, boolean required, String path, int position, Shape shape) {
    public static final int ABSENT = -1;
  }

  /** A struct that is read from rows of a type. That has no fields if the rows lack the struct. */
  record Struct(RowType source, List<Field> fields) implements Shape {}

  /** An array. */
  record ListOf(Field element) implements Shape {}

  /** A map. */
  record MapOf(Field key, Field value) implements Shape {}

  /** A variant, which is stored as a struct of two binary values. */
  record Document() implements Shape {
    static Struct parts(String path) {
      var bytes = new Leaf(new VarBinaryType(VarBinaryType.MAX_LENGTH), null);
      return new Struct(
          RowType.of(bytes.type(), bytes.type()),
          List.of(
              new Field("value", null, true, path, 0, bytes),
              new Field("metadata", null, true, path, 1, bytes)));
    }
  }

  /** A single value of the given type, which the row holds as that type unless there is a cast. */
  record Leaf(LogicalType type, @Nullable Cast cast) implements Shape {}

  /** Reads a value that is not null and returns it in Flink's internal form of another type. */
  interface Cast {
    Object read(RowData row, int position);
  }
}
