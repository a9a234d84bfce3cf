package dev.flinkpipelines.internal.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.ShardKeys;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;

/**
 * Builds the topology {@code writers -> one commit operator}.
 *
 * <p>Flink's own committers do not fit: the parallel one cannot make one atomic commit, and the
 * global one gets its input only after the checkpoint.
 */
public final class Commits {
  private Commits() {}

  /** Chains writers to the rows and commits what they stage. */
  public static <T, M> Transformation<?> write(
      FlowContext<T> flow, DataStream<T> rows, WriteProtocol<T, M> protocol) {
    SingleOutputStreamOperator<byte[]> messages =
        rows.transform(
                flow.operatorName("write"), messageType(), new WriterOperator<>(flow, protocol))
            .uid(flow.uid("write"));
    Transformations.follow(messages.getTransformation(), rows.getTransformation());
    return commit(flow, messages, protocol);
  }

  /** Commits a stream of messages made by {@link #encode}. */
  public static <M> Transformation<?> commit(
      FlowContext<?> flow, DataStream<byte[]> messages, CommitProtocol<M> protocol) {

    return Transformations.keepAligned(messages.global())
        .transform(
            flow.operatorName("commit"), Types.VOID, new SingleCommitOperator<>(flow, protocol))
        .uid(uid(flow, "commit"))
        .forceNonParallel()
        .getTransformation();
  }

  /**
   * Commits the messages of all shards but the first, which go to {@link #commit}. Flink cannot
   * give that operator's state to more than one subtask. This one is there even for a single shard,
   * since a snapshot may hold the work of more.
   */
  public static <M> void commitOtherShards(
      FlowContext<?> flow, DataStream<byte[]> messages, ShardedProtocol<M> protocol, int subtasks) {
    KeyedStream<byte[], Integer> byShard =
        messages.keyBy(message -> ShardKeys.of(shardOf(protocol, message)), Types.INT);
    Transformations.keepAligned(byShard);
    byShard
        .transform(
            flow.operatorName("shards"), Types.VOID, new ShardsCommitOperator<>(flow, protocol))
        .uid(uid(flow, "shards"))
        .setParallelism(subtasks)
        .setMaxParallelism(ShardedProtocol.MAX_SHARDS);
  }

  static <M> int shardOf(ShardedProtocol<M> protocol, byte[] message) {
    return protocol.shardOf(decode(protocol, List.of(message)).getFirst());
  }

  private static String uid(FlowContext<?> flow, String role) {
    return flow.sinkUid(role + "/" + URLEncoder.encode(flow.format().name(), UTF_8));
  }

  /** Returns whether a step is what {@link #commit} returns. */
  public static boolean isCommit(Transformation<?> step) {
    return Transformations.operatorOf(step, CommitOperator.class).isPresent();
  }

  public static TypeInformation<byte[]> messageType() {
    return PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
  }

  /**
   * Returns a message in the form in which it is sent and stored: its rows, version and content.
   */
  public static <M> byte[] encode(CommitProtocol<M> protocol, M message) throws IOException {
    SimpleVersionedSerializer<M> serializer = protocol.serializer();
    byte[] content = serializer.serialize(message);
    return ByteBuffer.allocate(Long.BYTES + Integer.BYTES + content.length)
        .putLong(protocol.rowsIn(message))
        .putInt(serializer.getVersion())
        .put(content)
        .array();
  }

  static long rowsIn(byte[] encoded) {
    return ByteBuffer.wrap(encoded).getLong();
  }

  public static <M> List<M> decode(CommitProtocol<M> protocol, List<byte[]> encoded) {
    SimpleVersionedSerializer<M> serializer = protocol.serializer();
    List<M> messages = new ArrayList<>();
    for (byte[] message : encoded) {
      int version = ByteBuffer.wrap(message).getInt(Long.BYTES);
      if (version > serializer.getVersion()) {
        throw new PipelineException(
            "its pending commits were written by a newer release (version " + version + ").");
      }
      try {
        messages.add(
            serializer.deserialize(
                version, Arrays.copyOfRange(message, Long.BYTES + Integer.BYTES, message.length)));
      } catch (IOException e) {
        throw new PipelineException("a pending commit cannot be read: " + e, e);
      }
    }
    return messages;
  }
}
