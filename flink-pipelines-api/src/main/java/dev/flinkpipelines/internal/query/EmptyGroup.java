package dev.flinkpipelines.internal.query;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Transformations;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Follows an aggregate without groups, and stands in for its row while it has no input. SQL gives
 * such a row, with counts of zero and nulls. Flink's streams give none.
 */
public final class EmptyGroup extends AbstractStreamOperator<RowData>
    implements OneInputStreamOperator<RowData, RowData>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  private final RowType columns;

  /** Version 1: empty until a row was sent, and then whether the last one is the stand-in. */
  private transient ListState<Boolean> stored;

  private transient @Nullable Boolean standsIn;

  private EmptyGroup(RowType columns) {
    this.columns = columns;
  }

  /** Puts one after each such aggregate of a query. */
  public static void insertInto(Transformation<?> result) {
    List<Transformation<?>> steps = Step.upTo(result);
    for (Transformation<?> operator : steps) {
      Step.of(operator)
          .filter(step -> step.isGroupAggregate() && step.arguments().startsWith("(select="))
          .ifPresent(step ->
              Transformations.insertAfter(
                  operator, "Empty group", new EmptyGroup(step.output()), steps));
    }
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    stored =
        context
            .getOperatorStateStore()
            .getListState(new ListStateDescriptor<>("stands-in-1", Types.BOOLEAN));
    stored.get().forEach(value -> standsIn = value);
  }

  @Override
  public void processElement(StreamRecord<RowData> element) {
    RowData row = element.getValue();
    boolean isGone = row.getRowKind() == RowKind.DELETE;
    if (Boolean.TRUE.equals(standsIn)) {
      // The steps that follow may have been planned for a result that is only ever updated.
      send(RowKind.UPDATE_BEFORE);
      row.setRowKind(RowKind.UPDATE_AFTER);
    }
    output.collect(element);
    standsIn = isGone;
    if (isGone) {
      send(RowKind.INSERT);
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) {
    endInput();
  }

  @Override
  public void endInput() {
    if (standsIn == null) {
      standsIn = true;
      send(RowKind.INSERT);
    }
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    stored.update(Stream.ofNullable(standsIn).toList());
  }

  private void send(RowKind kind) {
    output.collect(
        new StreamRecord<>(
            GenericRowData.ofKind(
                kind, columns.getChildren().stream().map(EmptyGroup::valueOfNothing).toArray())));
  }

  /** Only counts, collections and the sums that the planner makes for itself cannot be null. */
  private static @Nullable Object valueOfNothing(LogicalType type) {
    if (type.isNullable()) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case TINYINT -> (byte) 0;
      case SMALLINT -> (short) 0;
      case INTEGER -> 0;
      case BIGINT -> 0L;
      case FLOAT -> 0f;
      case DOUBLE -> 0d;
      case DECIMAL ->
          DecimalData.zero(LogicalTypeChecks.getPrecision(type), LogicalTypeChecks.getScale(type));
      case ARRAY -> new GenericArrayData(new Object[0]);
      case MULTISET -> new GenericMapData(Map.of());
      default ->
          throw new PipelineException(
              "an aggregate of type "
                  + type
                  + " has no value while its input is empty. Give the query a GROUP BY.");
    };
  }
}
