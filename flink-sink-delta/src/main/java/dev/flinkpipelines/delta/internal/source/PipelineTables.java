package dev.flinkpipelines.delta.internal.source;

import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.element.ElementMaker;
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
    if (tableOptions.entrySet().stream()
        .anyMatch(option ->
            isSkipChanges(option.getKey())
                && (isChangeFeed
                    || !String.valueOf(option.getValue()).strip().matches("(?i)true|false")))) {
      throw new PipelineException(
          "option '" + SKIP_CHANGES + "' must be true or false, and is for tables without keys.");
    }
    List<RowType.RowField> offered = new ArrayList<>(columns.getFields());
    if (isChangeFeed && !TableStream.isRow(type.getTypeClass())) {
      if (ElementMaker.fieldNames(type).stream()
          .noneMatch(ReadSchema.CHANGE_TYPE::equalsIgnoreCase)) {
        throw new PipelineException(
            "its rows change, so %s needs a String field _change_type, or deletes would look like inserts. A Row has its kind instead."
                .formatted(type.getTypeClass().getSimpleName()));
      }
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

  private static boolean isSkipChanges(String key) {
    return key.strip().equalsIgnoreCase(SKIP_CHANGES);
  }
}
