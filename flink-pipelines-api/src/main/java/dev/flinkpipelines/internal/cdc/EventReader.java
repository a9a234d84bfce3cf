package dev.flinkpipelines.internal.cdc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.internal.element.JavaValues;
import dev.flinkpipelines.internal.events.Counts;
import dev.flinkpipelines.internal.events.RejectingOperator;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.RowLocator;
import dev.flinkpipelines.internal.model.CdcColumns;
import dev.flinkpipelines.internal.model.CdcRules;
import dev.flinkpipelines.internal.row.MissingValueException;
import dev.flinkpipelines.internal.row.OrderedBytes;
import dev.flinkpipelines.internal.wording.Sentences;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.KeyReader;
import dev.flinkpipelines.spi.RowCheck;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.metrics.Counter;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/**
 * Turns a flow's elements into events, as key, sequence, whether it deletes, and row. It rejects
 * those that cannot be one.
 */
final class EventReader<T> extends RejectingOperator<T, Tuple4<String, byte[], Boolean, byte[]>>
    implements OneInputStreamOperator<T, Tuple4<String, byte[], Boolean, byte[]>> {
  /** The sequences of truncates, which concern every key. */
  static final OutputTag<byte[]> TRUNCATES =
      new OutputTag<>("truncates", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO);

  private static final long serialVersionUID = 1L;

  private final BoundFlow<T> flow;
  private final BoundFlow<Row> target;
  private final CdcRules<T> rules;
  private final CdcColumns columns;

  private transient RowMapper<T> mapper;
  private transient RowMapper<T> withoutKey;
  private transient KeyReader key;
  private transient KeyReader sequence;
  private transient List<Function<RowData, @Nullable Object>> values;
  private transient RowCodec codec;
  private transient Counter rejected;
  private transient RowLocator<T> locator;
  private transient @Nullable RowCheck<Row> sinkCheck;

  EventReader(BoundFlow<T> flow, BoundFlow<Row> target, CdcRules<T> rules, CdcColumns columns) {
    super(flow);
    this.flow = flow;
    this.target = target;
    this.rules = rules;
    this.columns = columns;
  }

  @Override
  public void open() {
    locator =
        new RowLocator<>(
            flow,
            RowLocator.streamOf(task().info()),
            columns.keys().stream().map(columns.input().getFieldNames()::get).toList());
    mapper = CdcColumns.mapper(rules, flow.type());
    withoutKey = RowMapper.of(flow.type());
    key = KeyReader.of(columns.input(), columns.keys());
    sequence = KeyReader.of(columns.input(), columns.sequence());
    values =
        IntStream.range(0, columns.input().getFieldCount())
            .mapToObj(position -> JavaValues.column(columns.input(), position))
            .toList();
    codec = new RowCodec(columns.target(), getRuntimeContext());
    rejected = getMetricGroup().counter("rowsRejected");
    try {
      // An event that the sink would refuse must not enter the state.
      sinkCheck =
          rejects.isQuarantined()
              ? target.format().openRowCheck(target, getRuntimeContext())
              : null;
    } catch (Exception e) {
      throw flow.blame(e);
    }
  }

  @Override
  public void processElement(StreamRecord<T> record) throws IOException {
    T element = record.getValue();
    flow.requireAdmissible(element);
    locator.next();
    if (RowMapper.kindOf(element) == RowKind.UPDATE_BEFORE && !rules.isChangelog) {
      return;
    }
    boolean truncates = test(rules.truncates, "truncateWhen", element);
    boolean deletes =
        !truncates
            && (RowMapper.isRetraction(element) || test(rules.deletes, "deleteWhen", element));
    Tuple4<String, byte[], Boolean, byte[]> event;
    try {
      RowData row = (truncates ? withoutKey : mapper).toRow(element);
      byte[] order = bytes(sequence.read(row), columns.sequence());
      event =
          truncates
              ? Tuple4.of("", order, true, order)
              : Tuple4.of(
                  new String(bytes(key.read(row), columns.keys()), ISO_8859_1),
                  order,
                  deletes,
                  stored(row, deletes));
    } catch (PipelineException unfit) {
      rejected.inc();
      count(Counts.REJECTS).add(1);
      rejects.divert(
          element,
          new RejectedRowException(Sentences.clauseOf(unfit)),
          () -> locator.describe(element),
          output);
      return;
    }
    if (truncates) {
      output.collect(TRUNCATES, new StreamRecord<>(event.f1));
    } else {
      output.collect(new StreamRecord<>(event));
    }
  }

  private boolean test(@Nullable FilterFunction<T> condition, String call, T element) {
    try {
      return condition != null && condition.filter(element);
    } catch (Exception e) {
      throw flow.fail("the condition of " + call + "(...) threw " + e + ".", e);
    }
  }

  private byte[] bytes(@Nullable Object[] parts, List<Integer> positions) {
    for (int i = 0; i < parts.length; i++) {
      if (parts[i] == null) {
        throw new PipelineException(
            "column '"
                + columns.input().getFieldNames().get(positions.get(i))
                + "' is null, but a change needs its key and its sequence.");
      }
    }
    return OrderedBytes.of(parts);
  }

  private byte[] stored(RowData input, boolean deletes) throws IOException {
    var row = new Row(columns.target().getFieldCount());
    List<Integer> stored = columns.stored();
    for (int i = 0; i < stored.size(); i++) {
      // A tombstone needs no more, and should not keep the data that was deleted.
      if (!deletes
          || columns.keys().contains(stored.get(i))
          || columns.sequence().contains(stored.get(i))) {
        row.setField(i, values.get(stored.get(i)).apply(input));
      }
    }
    if (rules.keepsHistory()) {
      @Nullable Object[] start =
          columns.sequence().stream().map(position -> values.get(position).apply(input)).toArray();
      row.setField(stored.size(), start.length == 1 ? start[0] : Row.of(start));
    }
    byte[] encoded = codec.encode(row);
    if (deletes && rules.sharesTarget) {
      throw new PipelineException(
          "a delete by 'sequenceBy' needs the flow to be the only one into its sink, or another's"
              + " late row would bring the key back. Unite their streams.");
    } else if (sinkCheck != null) {
      row.setKind(deletes ? RowKind.DELETE : RowKind.INSERT);
      try {
        sinkCheck.check(row);
      } catch (PipelineException unfit) {
        // An earlier event may give that value.
        if (!(rules.ignoresNulls && unfit.getCause() instanceof MissingValueException)) {
          throw unfit;
        }
      }
    }
    return encoded;
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(sinkCheck, super::close);
  }
}
