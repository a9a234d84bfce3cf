package dev.flinkpipelines.benchmarks;

import java.util.concurrent.atomic.LongAdder;

/** The count of some rows and the sum of their first column. */
record Tally(long rows, long checksum) {
  /** Adds up rows from any thread. */
  static final class Counter {
    private final LongAdder rows = new LongAdder();
    private final LongAdder checksum = new LongAdder();

    void add(long count, long sum) {
      rows.add(count);
      checksum.add(sum);
    }

    /** Adds the elements, reading each. */
    void addAll(Iterable<?> elements) {
      long count = 0;
      long sum = 0;
      for (Object element : elements) {
        count++;
        sum += Elements.id(element);
      }
      add(count, sum);
    }

    Tally take() {
      return new Tally(rows.sumThenReset(), checksum.sumThenReset());
    }
  }
}
