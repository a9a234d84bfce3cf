package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.MicroBatch;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.spi.SinkSpec;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.StreamSupport;

/** One call's view of a batch. */
final class Batch<T> implements MicroBatch<T> {
  private final String flow;
  private final String streamId;
  private final long id;
  private final long size;
  private final Iterable<T> rows;
  private final BatchOutputs<T> outputs;
  private final Set<String> writes = ConcurrentHashMap.newKeySet();
  private volatile boolean expired;

  Batch(
      String flow, String streamId, long id, long size, Iterable<T> rows, BatchOutputs<T> outputs) {
    this.flow = flow;
    this.streamId = streamId;
    this.id = id;
    this.size = size;
    this.rows = rows;
    this.outputs = outputs;
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public String streamId() {
    return streamId;
  }

  @Override
  public String flow() {
    return flow;
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public Iterator<T> iterator() {
    if (expired) {
      throw new IllegalStateException(
          "Batch " + id + " was read after its handler returned. Copy the rows that you keep.");
    }
    return rows.iterator();
  }

  @Override
  public Part<T> filter(Predicate<? super T> test) {
    return new Part<>() {
      @Override
      public Iterator<T> iterator() {
        return StreamSupport.stream(Batch.this.spliterator(), false).filter(test).iterator();
      }

      @Override
      public void writeTo(String name, String format, Map<String, String> options)
          throws Exception {
        writeTo(name, outputs.find(format, options));
      }

      @Override
      public void writeTo(String name, SinkSpec sink) throws Exception {
        if (!writes.add(name)) {
          throw new PipelineException(
              "its handler made two writes named '"
                  + name
                  + "' in batch "
                  + id
                  + ". The second would be skipped as a repeat: give each write a name of its"
                  + " own.");
        }
        outputs.write(name, sink, streamId, id, this);
      }
    };
  }

  void expire() {
    expired = true;
  }

  @Override
  public String toString() {
    return "Batch %d of flow '%s' (%d rows)".formatted(id, flow, size);
  }
}
