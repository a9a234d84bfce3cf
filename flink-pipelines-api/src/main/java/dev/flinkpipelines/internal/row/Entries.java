package dev.flinkpipelines.internal.row;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;

/** A map as its keys and values side by side, in their order. */
public record Entries(ArrayData keyArray, ArrayData valueArray) implements MapData {
  @Override
  public int size() {
    return keyArray.size();
  }
}
