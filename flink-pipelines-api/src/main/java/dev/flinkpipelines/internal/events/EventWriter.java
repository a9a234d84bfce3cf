package dev.flinkpipelines.internal.events;

import dev.flinkpipelines.PipelineEvent;
import dev.flinkpipelines.spi.FlowContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Sums what a flow's subtasks have counted, and sends it as events ahead of each barrier. So an
 * event is committed with the very checkpoint that holds its rows.
 */
public final class EventWriter extends CountingOperator<PipelineEvent>
    implements OneInputStreamOperator<Tuple3<String, String, Long>, PipelineEvent> {
  private static final long serialVersionUID = 1L;

  private final Events events;
  private final String flow;
  private final List<PipelineEvent> openingEvents;
  private transient Map<String, Map<String, Long>> gains;
  private transient boolean hasEnded;

  /**
   * Writes the events of a flow and of its quarantines.
   *
   * @param own the flow that carries the events
   * @param openingEvents what to send once in this run
   */
  public EventWriter(
      FlowContext<PipelineEvent> own,
      Events events,
      String flow,
      List<PipelineEvent> openingEvents) {
    super(own);
    this.events = events;
    this.flow = flow;
    this.openingEvents = openingEvents;
  }

  @Override
  public void open() {
    gains = new TreeMap<>();
  }

  @Override
  public void processElement(StreamRecord<Tuple3<String, String, Long>> element) {
    Tuple3<String, String, Long> gain = element.getValue();
    gains.computeIfAbsent(gain.f0, _ -> new HashMap<>()).merge(gain.f1, gain.f2, Long::sum);
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) {
    send(isStopping());
  }

  @Override
  public void finish() {
    send(true);
  }

  private void send(boolean isLast) {
    if (hasEnded) {
      return;
    }
    List<PipelineEvent> due = new ArrayList<>();
    Tally.Count announced = count(Counts.ANNOUNCED);
    if (announced.total() == 0) {
      announced.add(1);
      due.addAll(openingEvents);
    }
    gains.forEach((counted, gained) -> due.addAll(events.progress(counted, gained)));
    gains.clear();
    if (isLast) {
      hasEnded = true;
      due.add(events.flowEnded(flow));
    }
    due.forEach(event -> output.collect(new StreamRecord<>(event)));
  }
}
