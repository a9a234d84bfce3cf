package dev.flinkpipelines.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One line of the matrix. Each differs from the reference cell in one way. */
record Cell(
    String name, Dataset data, Elements elements, boolean objectReuse, int parallelism, long rows) {
  static List<Cell> matrix(Optional<String> flightsFile, boolean withPartitions) {
    Dataset reference = Datasets.REFERENCE;
    long usual = reference.usualRows();
    List<Cell> cells = new ArrayList<>(List.of(of(reference)));
    Datasets.others(flightsFile).forEach(shape -> cells.add(of(shape)));
    if (withPartitions) {
      Stream.of(1, 100, 5000).map(Datasets::partitioned).forEach(shape -> cells.add(of(shape)));
    }
    cells.add(new Cell("generic-rows", reference, Elements.GENERIC_ROW_DATA, false, 1, usual / 2));
    cells.add(new Cell("records", reference, Elements.RECORD, false, 1, usual / 4));
    cells.add(new Cell("pojos", reference, Elements.POJO, false, 1, usual / 4));
    cells.add(new Cell("rows", reference, Elements.ROW, false, 1, usual / 4));
    cells.add(new Cell("object-reuse", reference, Elements.ROW_DATA, true, 1, usual / 2));
    cells.add(new Cell("parallelism-2", reference, Elements.ROW_DATA, false, 2, usual / 2));
    cells.add(new Cell("1000-rows", reference, Elements.ROW_DATA, false, 1, 1000));
    cells.add(new Cell("ten-times", reference, Elements.ROW_DATA, false, 1, usual * 10));
    return cells;
  }

  static Cell of(Dataset data) {
    return new Cell(data.name(), data, Elements.ROW_DATA, false, 1, data.usualRows());
  }

  /** Closing 5,000 files takes the whole of the usual interval, which leaves no time for rows. */
  Duration checkpointInterval() {
    return Duration.ofSeconds(name.equals("5000-partitions") ? 10 : 2);
  }

  boolean admits(Contender contender) {
    return switch (name) {
      // A peer would take minutes over it, and it is there to show how we scale.
      case "ten-times" -> contender.role() == Contender.Role.OURS;
      // With that many files open, FileSink runs out of the 6 GB of heap.
      case "5000-partitions" -> !contender.name().equals("FileSink");
      // These read only RowData.
      case "records", "pojos", "rows" -> !contender.name().matches("FileSource|Kernel's reader");
      default -> true;
    };
  }

  /** Returns the cell with fewer rows, for a slower kind of sink. A small cell stays as it is. */
  Cell shrunk(int divisor) {
    return new Cell(
        name, data, elements, objectReuse, parallelism, rows <= 1000 ? rows : rows / divisor);
  }
}
