package dev.flinkpipelines.delta.internal.source;

import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.element.ElementMaker;
import dev.flinkpipelines.internal.option.RawOptions;
import dev.flinkpipelines.internal.source.SourceAdapter;
import dev.flinkpipelines.internal.source.TableFeed;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.spi.SinkOptions;
import io.delta.kernel.types.StructType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.table.types.logical.RowType;

/**
 * Reads a pipeline's own tables, and bounds any Delta source for a triggered run. Found by {@link
 * ServiceLoader}.
 */
public final class PipelineTables implements TableFormat, SourceAdapter {
  @Override
  public RowType stored(RowType written) {
    return (RowType) DeltaTypes.readable(DeltaTypes.schemaOf(written));
  }

  @Override
  public void check(
      Map<String, String> tableOptions,
      TypeInformation<?> type,
      RowType columns,
      boolean isChangeFeed) {
    if (RawOptions.find(tableOptions, SKIP_CHANGES)
        .filter(value -> isChangeFeed || !value.matches("(?i)true|false"))
        .isPresent()) {
      throw new PipelineException(
          "option '" + SKIP_CHANGES + "' must be true or false, and is for tables without keys.");
    }
    List<RowType.RowField> offered = new ArrayList<>(columns.getFields());
    if (isChangeFeed && !TableStream.isRow(type.getTypeClass())) {
      TableStream.requireChangeType(type, ElementMaker.fieldNames(type));
      offered.addAll(
          ((RowType) DeltaTypes.readable(new StructType(ReadSchema.CHANGE_COLUMNS))).getFields());
    }
    var _ = new ElementMaker<>(type, new RowType(offered));
  }

  @Override
  public <T> Source<T, ?, ?> read(
      Map<String, String> tableOptions, TypeInformation<T> type, TableFeed feed) {
    Map<String, String> options = new HashMap<>(tableOptions);
    options.keySet().removeIf(key -> !SinkOptions.declares(new ReadOptions(), key));
    options.put(ReadOptions.CHANGE_FEED.key(), Boolean.toString(feed.isChangeFeed()));
    return new TableStream<>(ReadOptions.parse(options), type, feed);
  }

  @Override
  @SuppressWarnings("unchecked") // A source has one type of elements.
  public <T> Optional<Source<T, ?, ?>> untilNow(Source<T, ?, ?> source) {
    return source instanceof TableStream<?> stream
        ? ((TableStream<T>) stream).untilNow()
        : Optional.empty();
  }
}
