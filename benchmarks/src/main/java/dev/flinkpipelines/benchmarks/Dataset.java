package dev.flinkpipelines.benchmarks;

import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.jspecify.annotations.Nullable;

/**
 * A shape of data. Its rows are made before the clock starts, and a run cycles through them. The
 * first column is a BIGINT that is never null, whose sum is the checksum.
 *
 * @param usualRows how many rows a run writes unless its cell says otherwise
 */
record Dataset(
    String name,
    RowType type,
    long usualRows,
    Optional<String> partitionBy,
    Supplier<List<RowData>> rows) {
  /** Makes the row with an index. */
  interface Generator {
    @Nullable Object[] row(int index, SplittableRandom random);
  }

  static Dataset generated(
      String name, String columns, int distinctRows, long usualRows, Generator generator) {
    return new Dataset(
        name,
        parse(columns),
        usualRows,
        Optional.empty(),
        () -> {
          var random = new SplittableRandom(1);
          return IntStream.range(0, distinctRows)
              .<RowData>mapToObj(index -> GenericRowData.of(generator.row(index, random)))
              .toList();
        });
  }

  static RowType parse(String columns) {
    return (RowType)
        LogicalTypeParser.parse("ROW<" + columns + ">", Dataset.class.getClassLoader());
  }

  Dataset partitionedBy(String column) {
    return new Dataset(name, type, usualRows, Optional.of(column), rows);
  }
}
