package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.BatchSettings;
import dev.flinkpipelines.internal.row.SomeColumns;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.KeyReader;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.MathUtils;

/**
 * How rows are dealt to shards. Two are equal only if they put each key into the same shard.
 *
 * @param key a hash of the key columns' names and types, or 0 if there is no choice to make by them
 */
record Sharding(int shards, int key) {
  static final Sharding SINGLE = new Sharding(1, 0);

  static void check(FlowContext<?> flow, Consumer<String> problems) {
    SinkOptions options = flow.options();
    if (options.has(BatchSettings.KEY_BY)) {
      // This refuses a reference.
      options.get(BatchSettings.KEY_BY);
      if (options.names(BatchSettings.KEY_BY).isEmpty()) {
        problems.accept("option 'keyBy' must name a column.");
      }
      KeyColumns.find(flow.rowMapper().type(), options, BatchSettings.KEY_BY, problems);
    } else if (flow.updates() && options.get(BatchSettings.PARALLELISM) > 1) {
      problems.accept(
          "its shards would handle the changes of one row out of order. Name the key with"
              + " keyBy(...).");
    }
  }

  static Sharding of(FlowContext<?> flow) {
    int shards = flow.options().get(BatchSettings.PARALLELISM);
    if (shards == 1 || !flow.options().has(BatchSettings.KEY_BY)) {
      return new Sharding(shards, 0);
    }
    RowType columns = flow.rowMapper().type();
    return new Sharding(
        shards,
        keyOf(flow).stream()
            .map(column -> columns.getFields().get(column).asSummaryString())
            .toList()
            .hashCode());
  }

  private static List<Integer> keyOf(FlowContext<?> flow) {
    return IntStream.of(
            KeyColumns.find(flow.rowMapper().type(), flow.options(), BatchSettings.KEY_BY))
        .boxed()
        .toList();
  }

  /** Returns what tells each element's shard, for one thread. A key's shard is a stored format. */
  <T> ToIntFunction<T> router(FlowContext<T> flow, int subtask) {
    if (shards == 1) {
      return _ -> 0;
    } else if (!flow.options().has(BatchSettings.KEY_BY)) {
      int[] next = {subtask};
      return _ -> next[0] = (next[0] + 1) % shards;
    }
    List<Integer> columns = keyOf(flow);
    RowMapper<T> mapper = flow.rowMapper();
    Function<T, RowData> rows = SomeColumns.reader(flow.type(), mapper, columns::contains);
    KeyReader values = KeyReader.of(mapper.type(), columns);
    return element ->
        MathUtils.murmurHash(Arrays.deepHashCode(values.read(rows.apply(element)))) % shards;
  }

  void writeTo(DataOutput out) throws IOException {
    out.writeInt(shards);
    out.writeInt(key);
  }

  static Sharding readFrom(DataInput in) throws IOException {
    return new Sharding(in.readInt(), in.readInt());
  }

  long asLong() {
    return (long) key << Integer.SIZE | shards;
  }
}
