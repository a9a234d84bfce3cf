package dev.flinkpipelines.delta.internal.table.schema;

import dev.flinkpipelines.internal.row.ColumnTypes;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.BinaryType;
import io.delta.kernel.types.BooleanType;
import io.delta.kernel.types.ByteType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.DateType;
import io.delta.kernel.types.DecimalType;
import io.delta.kernel.types.DoubleType;
import io.delta.kernel.types.FloatType;
import io.delta.kernel.types.IntegerType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.ShortType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampNTZType;
import io.delta.kernel.types.TimestampType;
import io.delta.kernel.types.VariantType;
import io.delta.kernel.types.VoidType;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** Translates between Flink's column types and Delta's. */
public final class DeltaTypes {
  private DeltaTypes() {}

  /** Returns the schema of a new table, in which everything is nullable. */
  public static StructType schemaOf(RowType row) {
    return new StructType(
        row.getFields().stream()
            .map(field -> new StructField(field.getName(), toDelta(field.getType()), true))
            .toList());
  }

  /** Reports what would keep the columns from being a table's. */
  public static void check(LogicalType type, String path, Consumer<String> problems) {
    if (type instanceof RowType row) {
      Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
      for (RowType.RowField field : row.getFields()) {
        String child = ColumnTypes.child(path, field.getName());
        if (!seen.add(field.getName())) {
          problems.accept(
              "column '"
                  + child
                  + "' differs from another only in letter case, which Delta does not tell apart."
                  + " Rename one.");
        }
        check(field.getType(), child, problems);
      }
    } else {
      type.getChildren().forEach(element -> check(element, path, problems));
    }
  }

  /** Returns the path of a column whose name only a table with column mapping can have. */
  public static Optional<String> needingMapping(LogicalType type, String path) {
    if (!(type instanceof RowType row)) {
      return type.getChildren().stream()
          .flatMap(element -> needingMapping(element, path).stream())
          .findFirst();
    }
    return row.getFields().stream()
        .flatMap(field ->
            field.getName().chars().anyMatch(character -> " ,;{}()\n\t=".indexOf(character) >= 0)
                ? Stream.of(ColumnTypes.child(path, field.getName()))
                : needingMapping(field.getType(), ColumnTypes.child(path, field.getName()))
                    .stream())
        .findFirst();
  }

  /** Changes each field of a struct, and each field, element, key and value inside those. */
  public static StructType withFields(StructType struct, UnaryOperator<StructField> change) {
    return new StructType(struct.fields().stream().map(field -> changed(field, change)).toList());
  }

  private static StructField changed(StructField field, UnaryOperator<StructField> change) {
    return change.apply(
        switch (field.getDataType()) {
          case StructType struct -> field.withDataType(withFields(struct, change));
          case ArrayType array ->
              field.withDataType(new ArrayType(changed(array.getElementField(), change)));
          case MapType map ->
              field.withDataType(
                  new MapType(
                      changed(map.getKeyField(), change), changed(map.getValueField(), change)));
          default -> field;
        });
  }

  static DataType toDelta(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> BooleanType.BOOLEAN;
      case TINYINT -> ByteType.BYTE;
      case SMALLINT -> ShortType.SHORT;
      case INTEGER -> IntegerType.INTEGER;
      case BIGINT -> LongType.LONG;
      case FLOAT -> FloatType.FLOAT;
      case DOUBLE -> DoubleType.DOUBLE;
      case DECIMAL ->
          new DecimalType(LogicalTypeChecks.getPrecision(type), LogicalTypeChecks.getScale(type));
      case VARCHAR -> StringType.STRING;
      case VARBINARY -> BinaryType.BINARY;
      case DATE -> DateType.DATE;
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> TimestampType.TIMESTAMP;
      case TIMESTAMP_WITHOUT_TIME_ZONE -> TimestampNTZType.TIMESTAMP_NTZ;
      case VARIANT -> VariantType.VARIANT;
      case ARRAY -> new ArrayType(toDelta(type.getChildren().getFirst()), true);
      case MAP ->
          new MapType(
              toDelta(type.getChildren().getFirst()), toDelta(type.getChildren().get(1)), true);
      case ROW -> schemaOf((RowType) type);
      default -> throw new IllegalArgumentException("Not a column type: " + type);
    };
  }

  /**
   * Returns Flink's type for reading a Delta type. As in Spark, fields of type VOID are left out.
   */
  public static LogicalType readable(DataType type) {
    return switch (type) {
      case ArrayType array ->
          new org.apache.flink.table.types.logical.ArrayType(readable(array.getElementType()));
      case MapType map ->
          new org.apache.flink.table.types.logical.MapType(
              readable(map.getKeyType()), readable(map.getValueType()));
      case StructType struct ->
          new RowType(
              struct.fields().stream()
                  .filter(field -> !(field.getDataType() instanceof VoidType))
                  .map(
                      field -> new RowType.RowField(field.getName(), readable(field.getDataType())))
                  .toList());

      // What is left are geometries, which files hold as well-known binary.
      default -> leafToFlink(type).orElse(DataTypes.BYTES().getLogicalType());
    };
  }

  /** Returns Flink's type for a Delta type, if we can write all of it. */
  public static Optional<LogicalType> toFlink(DataType type) {
    return switch (type) {
      case ArrayType array ->
          toFlink(array.getElementType()).map(org.apache.flink.table.types.logical.ArrayType::new);
      case MapType map ->
          toFlink(map.getKeyType())
              .flatMap(key ->
                  toFlink(map.getValueType())
                      .map(value -> new org.apache.flink.table.types.logical.MapType(key, value)));
      case StructType struct -> {
        List<RowType.RowField> fields =
            struct.fields().stream()
                .flatMap(field ->
                    toFlink(field.getDataType())
                        .map(flink -> new RowType.RowField(field.getName(), flink))
                        .stream())
                .toList();
        yield fields.size() == struct.length()
            ? Optional.of(new RowType(fields))
            : Optional.empty();
      }
      default -> leafToFlink(type);
    };
  }

  /** Returns Flink's type for single values of a Delta type, if we can write them. */
  public static Optional<LogicalType> leafToFlink(DataType type) {
    if (type instanceof DecimalType decimal) {
      return Optional.of(
          DataTypes.DECIMAL(decimal.getPrecision(), decimal.getScale()).getLogicalType());
    } else if (type instanceof StringType) {
      return Optional.of(VarCharType.STRING_TYPE);
    }
    return Stream.of(
            DataTypes.BOOLEAN(),
            DataTypes.TINYINT(),
            DataTypes.SMALLINT(),
            DataTypes.INT(),
            DataTypes.BIGINT(),
            DataTypes.FLOAT(),
            DataTypes.DOUBLE(),
            DataTypes.BYTES(),
            DataTypes.DATE(),
            DataTypes.VARIANT(),
            DataTypes.TIMESTAMP_LTZ(6),
            DataTypes.TIMESTAMP(6))
        .map(candidate -> candidate.getLogicalType())
        .filter(candidate -> toDelta(candidate).equals(type))
        .findAny();
  }
}
