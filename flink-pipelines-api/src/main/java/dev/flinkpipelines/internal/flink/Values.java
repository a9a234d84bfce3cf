package dev.flinkpipelines.internal.flink;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.RowUtils;
import org.jspecify.annotations.Nullable;

/** Makes the values for which Flink has no public constructor. */
public final class Values {
  private Values() {}

  /** Returns what makes rows whose fields can be read both by position and by name. */
  public static Function<@Nullable Object[], Object> rowsNamed(List<String> names) {
    var positions = new LinkedHashMap<String, Integer>();
    names.forEach(name -> positions.put(name, positions.size()));
    return fields -> RowUtils.createRowWithNamedPositions(RowKind.INSERT, fields, positions);
  }
}
