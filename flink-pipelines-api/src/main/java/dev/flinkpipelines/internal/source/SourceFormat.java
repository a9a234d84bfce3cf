package dev.flinkpipelines.internal.source;

import dev.flinkpipelines.spi.OptionRules;
import dev.flinkpipelines.spi.SinkOptions;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.table.data.RowData;

/** The reading side of the sink format of the same name. Found by {@link ServiceLoader}. */
public interface SourceFormat extends OptionRules {
  String name();

  /** Returns whether the rows are a changelog. */
  boolean givesChanges(SinkOptions options);

  /**
   * Returns a source of rows, matched to the table by name.
   *
   * @param filter rows that fail it may be left out
   * @param mustEnd whether to end with what the table holds at the start, unless the options name
   *     an end
   */
  Source<RowData, ?, ?> read(
      SinkOptions options, TypeInformation<RowData> type, Condition filter, boolean mustEnd);
}
