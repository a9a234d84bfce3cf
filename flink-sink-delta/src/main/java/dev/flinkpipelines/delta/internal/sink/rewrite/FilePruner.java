package dev.flinkpipelines.delta.internal.sink.rewrite;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.delta.internal.table.data.FileBounds;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import io.delta.kernel.types.StructField;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.flink.table.data.StringData;

/** Tells from a file's partition values and statistics whether it can hold any of some keys. */
final class FilePruner implements Predicate<TableFile> {
  private static final int SAMPLE = 1000;

  private final List<FileBounds> columns;
  private final List<Object[]> values = new ArrayList<>();
  private final BitSet sorted = new BitSet();
  private final List<Boolean> wantsNull = new ArrayList<>();

  FilePruner(TableLayout layout, List<StructField> columns, Collection<Object> keys) {
    this.columns = columns.stream().map(column -> new FileBounds(layout, column)).toList();
    for (int column = 0; column < columns.size(); column++) {
      int part = column;
      List<Object> parts =
          keys.stream()
              .<Object>map(key -> columns.size() == 1 ? key : ((List<?>) key).get(part))
              .toList();
      // No file is ruled out by a struct.
      boolean isSingle = this.columns.get(column).type().getChildren().isEmpty();
      wantsNull.add(!isSingle || parts.contains(Keys.NULL));
      values.add(
          parts.stream()
              .filter(value -> isSingle && !value.equals(Keys.NULL))
              .map(FilePruner::ordered)
              .toArray());
    }
  }

  /** Statistics order strings by their UTF-8 bytes, where Java orders them by UTF-16. */
  private static Object ordered(Object plain) {
    return plain instanceof String text ? StringData.fromBytes(text.getBytes(UTF_8)) : plain;
  }

  @Override
  public boolean test(TableFile file) {
    JsonNode statistics = file.statistics();
    return IntStream.range(0, columns.size())
        .allMatch(column -> {
          FileBounds bounds = columns.get(column);
          if (bounds.isPartition()) {
            Object value = bounds.partitionValue(file);
            return value == null
                ? wantsNull.get(column)
                : holdsAny(column, ordered(Keys.plain(value)), ordered(Keys.plain(value)));
          }
          return wantsNull.get(column)
              || bounds
                  .range(statistics)
                  .map(range -> holdsAny(column, range.min(), range.max()))
                  .orElse(true);
        });
  }

  private boolean holdsAny(int column, Object min, Object max) {
    Object[] wanted = values.get(column);
    // If keys are scattered, one of the first is in range, and they need never be sorted.
    if (!sorted.get(column)) {
      if (Arrays.stream(wanted)
          .limit(SAMPLE)
          .anyMatch(value -> Keys.compare(min, value) <= 0 && Keys.compare(value, max) <= 0)) {
        return true;
      }
      Arrays.sort(wanted);
      sorted.set(column);
    }
    int found = Arrays.binarySearch(wanted, min);
    return found >= 0 || (-found - 1 < wanted.length && Keys.compare(wanted[-found - 1], max) <= 0);
  }
}
