package dev.flinkpipelines.delta;

import dev.flinkpipelines.delta.internal.source.ReadOptions;
import dev.flinkpipelines.delta.internal.source.TableStream;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.source.Condition;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;

/**
 * Reads a Delta table as a plain Flink source, exactly once: by default its latest snapshot, and
 * then each commit. {@code docs/delta-source.md} describes the options.
 *
 * <pre>{@code
 * env.fromSource(DeltaSource.of(Map.of("path", "s3a://lake/flights"), Flight.class), noWatermarks(), "flights");
 * }</pre>
 */
public final class DeltaSource {
  private DeltaSource() {}

  /**
   * Returns a source of records or POJOs, whose fields are matched to columns by name. {@link Row}
   * and {@link RowData} get all columns, and for those this call looks the table up.
   *
   * @throws PipelineException with every problem of the options, or if the type cannot be read
   */
  public static <T> Source<T, ?, ?> of(Map<String, String> options, Class<T> type) {
    return TableStream.of(ReadOptions.parse(options), type);
  }

  /**
   * Returns a source of elements that are described in full, such as rows of {@code
   * Types.ROW_NAMED}.
   *
   * @throws PipelineException with every problem of the options, or if the type cannot be read
   */
  public static <T> Source<T, ?, ?> of(Map<String, String> options, TypeInformation<T> type) {
    return new TableStream<>(ReadOptions.parse(options), type, Condition.ALWAYS, false);
  }
}
