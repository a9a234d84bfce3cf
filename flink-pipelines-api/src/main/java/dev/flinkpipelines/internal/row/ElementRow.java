package dev.flinkpipelines.internal.row;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;

/**
 * Shows an array's elements as the fields of a row, so that code written for fields also serves
 * elements. Flink's two containers have the same getters but no common interface.
 */
public final class ElementRow implements RowData {
  private ArrayData array = new GenericArrayData(new Object[0]);

  /** Points this view at another array. */
  public ElementRow of(ArrayData elements) {
    array = elements;
    return this;
  }

  @Override
  public int getArity() {
    return array.size();
  }

  @Override
  public RowKind getRowKind() {
    return RowKind.INSERT;
  }

  @Override
  public void setRowKind(RowKind kind) {
    throw new UnsupportedOperationException("An array has no row kind");
  }

  @Override
  public boolean isNullAt(int position) {
    return array.isNullAt(position);
  }

  @Override
  public boolean getBoolean(int position) {
    return array.getBoolean(position);
  }

  @Override
  public byte getByte(int position) {
    return array.getByte(position);
  }

  @Override
  public short getShort(int position) {
    return array.getShort(position);
  }

  @Override
  public int getInt(int position) {
    return array.getInt(position);
  }

  @Override
  public long getLong(int position) {
    return array.getLong(position);
  }

  @Override
  public float getFloat(int position) {
    return array.getFloat(position);
  }

  @Override
  public double getDouble(int position) {
    return array.getDouble(position);
  }

  @Override
  public StringData getString(int position) {
    return array.getString(position);
  }

  @Override
  public DecimalData getDecimal(int position, int precision, int scale) {
    return array.getDecimal(position, precision, scale);
  }

  @Override
  public TimestampData getTimestamp(int position, int precision) {
    return array.getTimestamp(position, precision);
  }

  @Override
  public <T> RawValueData<T> getRawValue(int position) {
    return array.getRawValue(position);
  }

  @Override
  public byte[] getBinary(int position) {
    return array.getBinary(position);
  }

  @Override
  public ArrayData getArray(int position) {
    return array.getArray(position);
  }

  @Override
  public MapData getMap(int position) {
    return array.getMap(position);
  }

  @Override
  public RowData getRow(int position, int fieldCount) {
    return array.getRow(position, fieldCount);
  }

  @Override
  public Variant getVariant(int position) {
    return array.getVariant(position);
  }
}
