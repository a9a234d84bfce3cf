package dev.flinkpipelines.internal.model;

import java.util.function.Function;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Table;
import org.jspecify.annotations.Nullable;

/** Where a flow's rows come from. */
public sealed interface FlowInput<T> {
  /**
   * A stream that exists.
   *
   * @param query null unless the stream is the changelog of a query that the flow was given
   */
  record Rows<T>(DataStream<T> stream, @Nullable QueryKeys query) implements FlowInput<T> {}

  /** A query over the pipeline's datasets. Validation parses it, and {@code plan} makes it rows. */
  record Text<T>(String sql, Function<Table, FlowInput<T>> plan) implements FlowInput<T> {}

  /** The rows that another flow keeps from its sink, or its events. */
  record Diverted<T>(TypeInformation<T> type) implements FlowInput<T> {}

  /** A query that the flow cannot take. Validation reports it with all other problems. */
  record Refused<T>(String cause) implements FlowInput<T> {}
}
