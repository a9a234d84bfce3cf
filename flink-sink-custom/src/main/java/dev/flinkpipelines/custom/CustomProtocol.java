package dev.flinkpipelines.custom;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.flinkpipelines.commit.EpochTarget;
import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.commit.WriteProtocol;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.runtime.Retries;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.util.Optional;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Runs a {@link CustomFormat} on the commit mechanism. Version 1 of a message is its row count and
 * JSON.
 */
record CustomProtocol<T, M>(CustomFormat<T, M> format, Class<M> messageType)
    implements WriteProtocol<T, CustomProtocol.Counted<M>>,
        SimpleVersionedSerializer<CustomProtocol.Counted<M>> {
  /** A message may gain and lose fields between the user's releases. */
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .addModule(new JavaTimeModule())
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .build();

  record Counted<M>(long rows, M message) {}

  @Override
  public SimpleVersionedSerializer<Counted<M>> serializer() {
    return this;
  }

  @Override
  public int getVersion() {
    return 1;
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
    return JSON.readValue(
        json, JSON.getTypeFactory().constructParametricType(Counted.class, messageType));
  }

  @Override
  public MessageWriter<T, Counted<M>> openWriter(SinkOptions options, RuntimeContext task)
      throws Exception {
    MessageWriter<T, M> writer =
        UserCode.call(() -> format.openWriter(options, task.getTaskInfo().getIndexOfThisSubtask()));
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
    return new CustomTarget<>(format, options, Retries.of(task, Optional.empty()));
  }
}
