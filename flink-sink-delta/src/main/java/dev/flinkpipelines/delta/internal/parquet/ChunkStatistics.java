package dev.flinkpipelines.delta.internal.parquet;

import org.apache.parquet.column.statistics.DoubleStatistics;
import org.apache.parquet.column.statistics.FloatStatistics;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.schema.PrimitiveType;

/**
 * Statistics that stay out of the file if their chunk holds a NaN.
 *
 * <p>Parquet's bounds leave NaN out and count it apart. Spark knows no such count and orders NaN
 * above every number, so it would skip a row group that matches. The writer omits statistics that
 * say they are too large, and still hands them back in memory.
 */
final class ChunkStatistics {
  private ChunkStatistics() {}

  static Statistics<?> create(PrimitiveType type) {
    Statistics<?> empty = Statistics.createStats(type);
    return switch (empty) {
      case FloatStatistics floats -> new OfFloat(floats);
      case DoubleStatistics doubles -> new OfDouble(doubles);
      default -> empty;
    };
  }

  private static final class OfFloat extends FloatStatistics {
    OfFloat(FloatStatistics values) {
      super(values);
    }

    @Override
    public FloatStatistics copy() {
      return new OfFloat(this);
    }

    @Override
    public boolean isSmallerThan(long size) {
      return getNanCount() == 0 && super.isSmallerThan(size);
    }
  }

  private static final class OfDouble extends DoubleStatistics {
    OfDouble(DoubleStatistics values) {
      super(values);
    }

    @Override
    public DoubleStatistics copy() {
      return new OfDouble(this);
    }

    @Override
    public boolean isSmallerThan(long size) {
      return getNanCount() == 0 && super.isSmallerThan(size);
    }
  }
}
