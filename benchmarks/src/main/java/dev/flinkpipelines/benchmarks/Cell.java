package dev.flinkpipelines.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One line of the matrix. The first is the reference rows as records. */
record Cell(
    String name, Dataset data, Elements elements, boolean objectReuse, int parallelism, long rows) {
  static final Cell RECORDS = reference("records", Elements.RECORD);

  static List<Cell> matrix(Optional<String> flightsFile, boolean withPartitions) {
    Dataset reference = Datasets.REFERENCE;
    long usual = reference.usualRows();
    List<Cell> cells =
        new ArrayList<>(
            List.of(
                RECORDS,
                reference("pojos", Elements.POJO),
                reference("rows", Elements.ROW),
                reference("generic-rows", Elements.GENERIC_ROW_DATA),
                reference("binary-rows", Elements.ROW_DATA),
                new Cell("parallelism-2", reference, Elements.RECORD, false, 2, usual),
                new Cell("object-reuse", reference, Elements.RECORD, true, 1, usual),
                new Cell("1000-rows", reference, Elements.RECORD, false, 1, 1000),
                new Cell("ten-times", reference, Elements.RECORD, false, 1, usual * 10)));
    Datasets.others(flightsFile).forEach(shape -> cells.add(of(shape)));
    cells.add(
        new Cell("quotes", Untuned.QUOTES, Elements.QUOTE, false, 1, Untuned.QUOTES.usualRows()));
    cells.add(
        new Cell(
            "shipments",
            Untuned.SHIPMENTS,
            Elements.SHIPMENT,
            false,
            1,
            Untuned.SHIPMENTS.usualRows()));
    if (withPartitions) {
      Stream.of(100, 5000).map(Datasets::partitioned).forEach(shape -> cells.add(of(shape)));
    }
    return cells;
  }

  private static Cell reference(String name, Elements elements) {
    return new Cell(name, Datasets.REFERENCE, elements, false, 1, Datasets.REFERENCE.usualRows());
  }

  static Cell of(Dataset data) {
    return new Cell(data.name(), data, Elements.ROW_DATA, false, 1, data.usualRows());
  }

  /** Closing 5,000 files takes the whole of the usual interval, which leaves no time for rows. */
  Duration checkpointInterval() {
    return Duration.ofSeconds(name.equals("5000-partitions") ? 10 : 2);
  }

  boolean admits(Contender contender) {
    if (contender.role() == Contender.Role.OURS) {
      return true;
    }
    return switch (name) {
      // A peer would take minutes over it, and it is there to show how we scale.
      case "ten-times" -> false;
      // With that many files open, FileSink runs out of the 6 GB of heap.
      case "5000-partitions" -> !contender.name().equals("FileSink");
      // These read only RowData.
      default ->
          elements == Elements.ROW_DATA || !contender.name().matches("FileSource|Kernel's reader");
    };
  }

  Cell doubled() {
    return new Cell(name, data, elements, objectReuse, parallelism, rows <= 1000 ? rows : 2 * rows);
  }

  /** Returns the cell with fewer rows, for a slower kind of sink. A small cell stays as it is. */
  Cell shrunk(int divisor) {
    return new Cell(
        name, data, elements, objectReuse, parallelism, rows <= 1000 ? rows : rows / divisor);
  }
}
