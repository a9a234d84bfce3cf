package dev.flinkpipelines.custom.internal;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.custom.CustomFormat;
import dev.flinkpipelines.custom.internal.function.UserCode;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.commit.EpochFormat;
import dev.flinkpipelines.internal.commit.EpochTarget;
import dev.flinkpipelines.internal.commit.WriteProtocol;
import dev.flinkpipelines.internal.runtime.Retries;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.io.Serializable;
import java.util.Optional;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Runs a {@link CustomFormat} on the commit mechanism. A message is its row count and JSON, which
 * has all its fields from version 2 on.
 */
public record CustomProtocol<T, M>(
    String name, Class<M> messageType, Writers<T, M> writers, Committers<M> committers)
    implements EpochFormat,
        WriteProtocol<T, CustomProtocol.Counted<M>>,
        SimpleVersionedSerializer<CustomProtocol.Counted<M>> {
  /** A getter must not add to a list that its field has already been given. */
  private static final ObjectMapper JSON =
      lenientJson()
          .visibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
          .disable(MapperFeature.USE_GETTERS_AS_SETTERS)
          .build();

  private static final ObjectMapper VERSION_1 = lenientJson().build();

  /** A message may gain and lose fields between the user's releases. */
  private static JsonMapper.Builder lenientJson() {
    return JsonMapper.builder()
        .addModule(new JavaTimeModule())
        .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
  }

  /** Opens one subtask's writer. */
  public interface Writers<T, M> extends Serializable {
    MessageWriter<T, M> open(SinkOptions options, int subtask) throws Exception;
  }

  /** Opens a flow's committer. */
  public interface Committers<M> extends Serializable {
    CustomFormat.Committer<M> open(SinkOptions options) throws Exception;
  }

  record Counted<M>(long rows, M message) {}

  @Override
  @SuppressWarnings("unchecked") // Validation has compared the two types.
  public <E> WriteProtocol<E, ?> protocol(FlowContext<E> flow) {
    return (WriteProtocol<E, ?>) this;
  }

  @Override
  public SimpleVersionedSerializer<Counted<M>> serializer() {
    return this;
  }

  @Override
  public int getVersion() {
    return 2;
  }

  @Override
  public long rowsIn(Counted<M> counted) {
    return counted.rows();
  }

  @Override
  public boolean rejectsRows() {
    return true;
  }

  @Override
  public boolean waitsOutOutages() {
    return true;
  }

  @Override
  public byte[] serialize(Counted<M> counted) throws IOException {
    try {
      byte[] json = JSON.writeValueAsBytes(counted);
      // Better to find out now than when only a checkpoint holds the message.
      deserialize(getVersion(), json);
      return json;
    } catch (JacksonException e) {
      throw new PipelineException(
          "its message "
              + messageType.getName()
              + " cannot be kept as JSON. Make it a record of plain values. "
              + e.getOriginalMessage(),
          e);
    }
  }

  @Override
  public Counted<M> deserialize(int version, byte[] json) throws IOException {
    return (version == 1 ? VERSION_1 : JSON)
        .readValue(json, JSON.getTypeFactory().constructParametricType(Counted.class, messageType));
  }

  @Override
  public MessageWriter<T, Counted<M>> openWriter(SinkOptions options, RuntimeContext task)
      throws Exception {
    MessageWriter<T, M> writer =
        UserCode.call(() -> writers.open(options, task.getTaskInfo().getIndexOfThisSubtask()));
    return new MessageWriter<>() {
      private long rows;

      @Override
      public void write(T row) throws Exception {
        UserCode.runOnRow(() -> writer.write(row));
        rows++;
      }

      @Override
      public Counted<M> flush() throws Exception {
        var counted = new Counted<>(rows, UserCode.call(writer::flush));
        rows = 0;
        return counted;
      }

      @Override
      public long bytesWritten() {
        return writer.bytesWritten();
      }

      @Override
      public void close() throws Exception {
        writer.close();
      }
    };
  }

  @Override
  public EpochTarget<Counted<M>> openTarget(SinkOptions options, RuntimeContext task)
      throws Exception {
    return new CustomTarget<>(this, options, Retries.of(task, Optional.empty()));
  }
}
