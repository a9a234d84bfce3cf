package dev.flinkpipelines.internal.element;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.typeutils.RowTypeInfo;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.DataTypeQueryable;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;

/**
 * The type of {@code Row}s that remembers its columns, so that a sink or a query gets the same
 * decimals and timestamps.
 */
public final class ColumnsInfo extends RowTypeInfo implements DataTypeQueryable {
  private static final long serialVersionUID = 1L;

  private final RowType columns;

  public ColumnsInfo(RowType columns) {
    super(
        columns.getChildren().stream().map(ColumnsInfo::of).toArray(TypeInformation<?>[]::new),
        columns.getFieldNames().toArray(String[]::new));
    this.columns = columns;
  }

  static TypeInformation<?> of(LogicalType type) {
    return switch (type) {
      case RowType row -> new ColumnsInfo(row);
      case ArrayType array -> Types.OBJECT_ARRAY(of(array.getElementType()));
      case MapType map -> Types.MAP(of(map.getKeyType()), of(map.getValueType()));
      default ->
          switch (type.getTypeRoot()) {
            case DATE -> Types.LOCAL_DATE;
            case TIMESTAMP_WITHOUT_TIME_ZONE -> Types.LOCAL_DATE_TIME;
            case VARIANT -> Types.VARIANT;
            default -> TypeInformation.of(type.getDefaultConversion());
          };
    };
  }

  @Override
  public DataType getDataType() {
    return DataTypes.of(columns);
  }
}
