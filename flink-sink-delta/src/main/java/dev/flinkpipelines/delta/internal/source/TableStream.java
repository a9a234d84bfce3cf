package dev.flinkpipelines.delta.internal.source;

import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.log.Ownership;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.element.ColumnsInfo;
import dev.flinkpipelines.internal.element.ElementMaker;
import dev.flinkpipelines.internal.flink.Tables;
import dev.flinkpipelines.internal.flink.TaskSettings;
import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.source.Condition;
import dev.flinkpipelines.internal.source.TableFeed;
import dev.flinkpipelines.spi.SinkOptions;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The Flink source of one table. It travels with the job, with its references unresolved. */
public final class TableStream<T> implements Source<T, Split, Bookmark>, ResultTypeQueryable<T> {
  private static final long serialVersionUID = 1L;

  private final SinkOptions options;
  private final TypeInformation<T> type;
  private final Condition filter;
  private final boolean isBounded;
  private final boolean isUntilNow;
  private final @Nullable TableFeed feed;
  private final long createdMillis = System.currentTimeMillis();

  /**
   * Checks the type.
   *
   * @param mustEnd whether to end at the latest version, unless the options name an end
   */
  public TableStream(
      SinkOptions options, TypeInformation<T> type, Condition filter, boolean mustEnd) {
    this(options, type, filter, mustEnd, false, null);
  }

  /** Reads one of the pipeline's tables, and ends once that is complete. */
  TableStream(SinkOptions options, TypeInformation<T> type, TableFeed feed) {
    this(options, type, Condition.ALWAYS, false, false, feed);
  }

  private TableStream(
      SinkOptions options,
      TypeInformation<T> type,
      Condition filter,
      boolean mustEnd,
      boolean isUntilNow,
      @Nullable TableFeed feed) {
    this.isUntilNow = isUntilNow;
    this.feed = feed;
    this.options = options;
    this.type = type;
    this.filter = filter;
    this.isBounded = mustEnd || ReadOptions.namesEnd(options);
    try {
      List<String> fields = ElementMaker.fieldNames(type);
      if (options.get(ReadOptions.CHANGE_FEED)) {
        requireChangeType(type, fields);
      }
    } catch (PipelineException e) {
      throw SourceTable.named(options, e);
    }
  }

  /** Returns a source of a class. Rows take their columns from the table. */
  @SuppressWarnings("unchecked") // T is the class that was tested for.
  public static <T> TableStream<T> of(SinkOptions options, Class<T> type) {
    if (!isRow(type)) {
      return new TableStream<>(options, TypeInformation.of(type), Condition.ALWAYS, false);
    }
    try (var table = new SourceTable(options, null, TaskSettings.of(new Configuration()))) {
      Snapshot snapshot =
          table.named(() ->
              ReadOptions.isAsOf(options) ? table.at(new Versions(table).end()) : table.latest());
      var columns = (RowType) DeltaTypes.readable(snapshot.getSchema());
      return new TableStream<>(
          options,
          (TypeInformation<T>)
              (type == Row.class ? new ColumnsInfo(columns) : Tables.typeOf(columns)),
          Condition.ALWAYS,
          false);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static boolean isRow(Class<?> type) {
    return type == Row.class || type == RowData.class;
  }

  SourceTable open(ReadableConfig flinkSettings) throws IOException {
    return new SourceTable(options, feed, flinkSettings);
  }

  /**
   * Returns a source that ends at the latest version, and whose state has no end. A bounded one has
   * none.
   */
  Optional<Source<T, ?, ?>> untilNow() {
    return isBounded
        ? Optional.empty()
        : Optional.of(new TableStream<>(options, type, filter, false, true, feed));
  }

  /**
   * Returns where to go on. As in Spark, a restored source ignores the options that say where to
   * start.
   */
  Bookmark begin(SourceTable table, @Nullable Bookmark restored) throws IOException {
    table.awaitWriters();
    if (feed != null && hasMissedRefresh(table.latest(), feed, restored)) {
      return skipRebuild(table.latest(), feed, restored);
    } else if (restored == null) {
      return new Versions(table).start(isBounded, createdMillis);
    } else if (restored.isChangeFeed() != options.get(ReadOptions.CHANGE_FEED)) {
      throw new PipelineException(
          "the option 'readChangeFeed' has changed since the snapshot. Undo that, or start without"
              + " the source's state.");
    }
    boolean keepsEnd =
        restored.endVersion() != Bookmark.NO_END && !ReadOptions.fixesEnd(table.options());
    long end =
        !isBounded ? Bookmark.NO_END : keepsEnd ? restored.endVersion() : new Versions(table).end();
    if (end < restored.version() - (restored.next() == null && !restored.isSnapshot() ? 1 : 0)) {
      throw new PipelineException(
          "it is to end at version %d, but its state has got further. %s"
              .formatted(end, SourceTable.START_ANEW));
    }
    return new Bookmark(
        restored.tableId(),
        restored.isChangeFeed(),
        restored.version(),
        restored.isSnapshot(),
        restored.next(),
        end,
        restored.physicalNames(),
        restored.returned(),
        restored.generation());
  }

  private static boolean hasMissedRefresh(
      Snapshot table, TableFeed feed, @Nullable Bookmark restored) {
    return restored == null
        ? feed.isFromNow() && feed.claim().start() == TableClaim.Start.REFRESHED
        : !restored.generation().equals(Ownership.generation(table));
  }

  private static Bookmark skipRebuild(Snapshot table, TableFeed feed, @Nullable Bookmark restored) {
    if (!feed.isFromNow()) {
      throw new PipelineException(
          "it was rebuilt, and a flow that reads it was not. Name that flow in fullRefresh(...).");
    } else if (!feed.isCertainToComplete()) {
      throw new PipelineException(
          "its rebuild is unfinished, and a flow is to go on from after that. Finish it with"
              + " runAvailable().");
    }
    return new Bookmark(
        KernelInternals.tableId(table),
        feed.isChangeFeed(),
        table.getVersion() + 1,
        false,
        null,
        Bookmark.NO_END,
        Map.of(),
        restored == null ? List.of() : restored.returned(),
        Bookmark.REBUILDING);
  }

  SplitPlanner<T> planner(SourceTable table, Bookmark start) throws IOException {
    return new SplitPlanner<>(table, type, filter, start, isUntilNow);
  }

  @Override
  public Boundedness getBoundedness() {
    return isBounded ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public TypeInformation<T> getProducedType() {
    return type;
  }

  @Override
  public SourceReader<T, Split> createReader(SourceReaderContext context) throws IOException {
    return new Reader<>(context, new SplitReader<>(open(context.getConfiguration()), type));
  }

  @Override
  public SplitEnumerator<Split, Bookmark> createEnumerator(SplitEnumeratorContext<Split> context) {
    return new Enumerator<>(this, context, null);
  }

  @Override
  public SplitEnumerator<Split, Bookmark> restoreEnumerator(
      SplitEnumeratorContext<Split> context, Bookmark restored) {
    return new Enumerator<>(this, context, restored);
  }

  @Override
  public SimpleVersionedSerializer<Split> getSplitSerializer() {
    return new StoredJson<>(Split.class);
  }

  @Override
  public SimpleVersionedSerializer<Bookmark> getEnumeratorCheckpointSerializer() {
    return new StoredJson<>(Bookmark.class);
  }

  /** Refuses elements that could not tell a change feed's deletes from its inserts. */
  static void requireChangeType(TypeInformation<?> type, List<String> fields) {
    if (!isRow(type.getTypeClass())
        && fields.stream().noneMatch(ReadSchema.CHANGE_TYPE::equalsIgnoreCase)) {
      throw new PipelineException(
          "it is read as changes, so %s needs a String field _change_type, or deletes would look like inserts. A Row has its kind instead."
              .formatted(type.getTypeClass().getSimpleName()));
    }
  }
}
