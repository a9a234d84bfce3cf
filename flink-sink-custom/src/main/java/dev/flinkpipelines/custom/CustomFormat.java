package dev.flinkpipelines.custom;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.custom.internal.CustomProtocol;
import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.internal.commit.EpochFormat;
import dev.flinkpipelines.spi.BatchWriter;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.TypedFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.datastream.DataStream;

/**
 * The base of a user's own format. Each task's writer stages rows and returns a message at each
 * checkpoint. Once the checkpoint is complete, one committer gets all its messages.
 *
 * <p>Register it with {@code pipeline.register(...)}, or list it in {@code
 * META-INF/services/dev.flinkpipelines.spi.SinkFormat}. Override {@link #ownOptions} to take
 * options.
 *
 * @param <T> the flow's elements
 * @param <M> a message. It is kept in checkpoints as JSON, with each field that is not transient. A
 *     plain record will do.
 */
public abstract class CustomFormat<T, M> implements TypedFormat<T> {
  private static final long serialVersionUID = 1L;

  private final String name;
  private final Class<T> elementType;
  private final Class<M> messageType;

  /**
   * Names a commit.
   *
   * @param writerId the series that it belongs to; each flow has its own
   * @param number counts up from 1 within the series
   * @param token the number and a nonce in one value, for {@link RecordingCommitter#lastToken}
   */
  public record CommitId(String writerId, long number, long token) {}

  /** Makes staged rows visible. One instance serves a flow, from one thread at a time. */
  @FunctionalInterface
  public interface Committer<M> extends AutoCloseable {
    /**
     * Called in order. After a crash or a failure, commits may repeat, with the same id and
     * messages. A committer that has thrown is closed, and a new one is opened.
     */
    void commit(List<M> messages, CommitId id) throws Exception;

    /** Discards messages that no restore can commit. After a crash it may never be called. */
    default void abort(List<M> messages) throws Exception {}

    @Override
    default void close() throws Exception {}
  }

  /**
   * A committer that stores each commit's token atomically with its rows. Its commits are then not
   * repeated, and a restore that does not match the target is refused. The target should reject a
   * second commit of one number, since an attempt that Flink has given up on may still be running.
   */
  public interface RecordingCommitter<M> extends Committer<M> {
    /** Returns the token of the last commit in a series. */
    OptionalLong lastToken(String writerId) throws Exception;
  }

  protected CustomFormat(String name, Class<T> elementType, Class<M> messageType) {
    this.name = name;
    this.elementType = elementType;
    this.messageType = messageType;
  }

  /** Opens one subtask's writer. */
  protected abstract MessageWriter<T, M> openWriter(SinkOptions options, int subtask)
      throws Exception;

  /** Opens a flow's committer, at the start and again after it has thrown. */
  protected abstract Committer<M> openCommitter(SinkOptions options) throws Exception;

  /** Returns the format's options. Those without a default value are required. */
  protected List<ConfigOption<?>> ownOptions() {
    return List.of();
  }

  /** Override it to take update flows. The writer then gets rows of every kind. */
  protected boolean takesUpdates() {
    return false;
  }

  @Override
  public final Optional<String> refusesUpdates(FlowContext<?> flow) {
    return takesUpdates() ? Optional.empty() : TypedFormat.super.refusesUpdates(flow);
  }

  @Override
  public final String name() {
    return name;
  }

  @Override
  public final Class<T> elementType() {
    return elementType;
  }

  @Override
  public final List<ConfigOption<?>> options() {
    return Stream.concat(ownOptions().stream(), Stream.of(CommitProtocol.ALLOW_REWIND)).toList();
  }

  /** Override it to make an option without a default optional, or to add rules. */
  @Override
  public void checkOptions(SinkOptions options, Consumer<String> problems) {
    ownOptions().stream()
        .filter(option ->
            !option.hasDefaultValue() && !option.key().endsWith(".*") && !options.has(option))
        .forEach(option -> problems.accept("option '" + option.key() + "' is required."));
  }

  @Override
  public final boolean reportsCommits() {
    return true;
  }

  @Override
  public final <E> Transformation<?> attach(FlowContext<E> flow, DataStream<E> rows) {
    return commits().attach(flow, rows);
  }

  @Override
  public final <E> BatchWriter<E> openBatchWriter(FlowContext<E> flow, RuntimeContext task)
      throws Exception {
    return commits().openBatchWriter(flow, task);
  }

  private EpochFormat commits() {
    return new CustomProtocol<T, M>(name, messageType, this::openWriter, this::openCommitter);
  }
}
