package dev.flinkpipelines.delta.internal.parquet;

import static org.apache.parquet.schema.LogicalTypeAnnotation.dateType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.decimalType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.intType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.listType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.mapType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.stringType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timestampType;

import java.math.BigInteger;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.parquet.schema.ColumnOrder;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;

/** The Parquet schema of a shape, with the types that the Delta protocol prescribes. */
final class FileSchema {
  static final int MAX_INT_DIGITS = 9;
  static final int MAX_LONG_DIGITS = 18;

  private FileSchema() {}

  static MessageType of(Shape.Struct row) {
    return new MessageType("schema", row.fields().stream().map(FileSchema::type).toList());
  }

  /** Returns the fewest bytes that hold every decimal of a precision. */
  static int decimalBytes(int precision) {
    return BigInteger.TEN.pow(precision).subtract(BigInteger.ONE).bitLength() / Byte.SIZE + 1;
  }

  private static Type type(Shape.Field field) {
    Type.Repetition repetition =
        field.required() ? Type.Repetition.REQUIRED : Type.Repetition.OPTIONAL;
    Type type =
        switch (field.shape()) {
          case Shape.Struct struct ->
              new GroupType(
                  repetition,
                  field.name(),
                  struct.fields().stream().map(FileSchema::type).toList());
          // Spark 4.0 and Delta's protocol know no annotation for it.
          case Shape.Document _ ->
              new GroupType(
                  repetition, field.name(), of(Shape.Document.parts(field.path())).getFields());
          case Shape.ListOf list ->
              Types.buildGroup(repetition)
                  .as(listType())
                  .addField(new GroupType(Type.Repetition.REPEATED, "list", type(list.element())))
                  .named(field.name());
          case Shape.MapOf map ->
              Types.buildGroup(repetition)
                  .as(mapType())
                  .addField(
                      new GroupType(
                          Type.Repetition.REPEATED,
                          "key_value",
                          type(map.key()),
                          type(map.value())))
                  .named(field.name());
          case Shape.Leaf leaf -> primitive(leaf.type(), repetition).named(field.name());
        };
    return field.id() == null ? type : type.withId(field.id());
  }

  private static Types.PrimitiveBuilder<PrimitiveType> primitive(
      LogicalType type, Type.Repetition repetition) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> Types.primitive(PrimitiveTypeName.BOOLEAN, repetition);
      case TINYINT -> Types.primitive(PrimitiveTypeName.INT32, repetition).as(intType(8, true));
      case SMALLINT -> Types.primitive(PrimitiveTypeName.INT32, repetition).as(intType(16, true));
      case INTEGER -> Types.primitive(PrimitiveTypeName.INT32, repetition);
      case DATE -> Types.primitive(PrimitiveTypeName.INT32, repetition).as(dateType());
      case BIGINT -> Types.primitive(PrimitiveTypeName.INT64, repetition);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          Types.primitive(PrimitiveTypeName.INT64, repetition)
              .as(timestampType(true, TimeUnit.MICROS));
      case TIMESTAMP_WITHOUT_TIME_ZONE ->
          Types.primitive(PrimitiveTypeName.INT64, repetition)
              .as(timestampType(false, TimeUnit.MICROS));
      // Older readers do not know the default, IEEE 754's total order, and would ignore the bounds.
      case FLOAT ->
          Types.primitive(PrimitiveTypeName.FLOAT, repetition)
              .columnOrder(ColumnOrder.typeDefined());
      case DOUBLE ->
          Types.primitive(PrimitiveTypeName.DOUBLE, repetition)
              .columnOrder(ColumnOrder.typeDefined());
      case VARCHAR -> Types.primitive(PrimitiveTypeName.BINARY, repetition).as(stringType());
      case VARBINARY -> Types.primitive(PrimitiveTypeName.BINARY, repetition);
      case DECIMAL ->
          decimal(((DecimalType) type).getPrecision(), repetition)
              .as(
                  decimalType(
                      ((DecimalType) type).getScale(), ((DecimalType) type).getPrecision()));
      default -> throw new IllegalArgumentException("Not a leaf type: " + type);
    };
  }

  private static Types.PrimitiveBuilder<PrimitiveType> decimal(
      int precision, Type.Repetition repetition) {
    if (precision > MAX_LONG_DIGITS) {
      return Types.primitive(PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY, repetition)
          .length(decimalBytes(precision));
    }
    return Types.primitive(
        precision > MAX_INT_DIGITS ? PrimitiveTypeName.INT64 : PrimitiveTypeName.INT32, repetition);
  }
}
