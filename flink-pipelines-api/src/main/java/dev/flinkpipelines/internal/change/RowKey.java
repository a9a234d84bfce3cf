package dev.flinkpipelines.internal.change;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.KeyPartition;
import dev.flinkpipelines.internal.flink.TaskSettings;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.RowLocator;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.KeyReader;
import java.util.HexFormat;
import java.util.function.Function;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.jspecify.annotations.Nullable;

/** An element's key as its sink will hold it, and the hash to shuffle by. */
public final class RowKey<T> implements KeySelector<T, Integer> {
  private static final long serialVersionUID = 1L;

  private final BoundFlow<T> flow;
  private final Configuration jobSettings;
  private transient @Nullable Function<T, @Nullable Object[]> reader;
  private transient @Nullable RowLocator<T> locator;

  public RowKey(BoundFlow<T> flow, ReadableConfig jobSettings) {
    this.flow = flow;
    this.jobSettings = Configuration.fromMap(jobSettings.toMap());
  }

  @Nullable Object[] values(T element) {
    try {
      if (reader == null) {
        RowMapper<T> mapper = flow.rowMapper();
        KeyReader key = flow.format().openKeyReader(flow, TaskSettings.of(jobSettings));
        reader =
            value -> {
              try {
                return key.read(mapper.toRow(value));
              } catch (PipelineException e) {
                throw locator().locate(e, value);
              }
            };
      }
      return reader.apply(element);
    } catch (Exception e) {
      throw flow.blame(e);
    }
  }

  /** Returns the key as text that no other key has. It is part of {@link Reconciler}'s state. */
  String text(T element) {
    var text = new StringBuilder();
    for (Object value : values(element)) {
      if (value != null) {
        String part =
            value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value.toString();
        text.append(part.length()).append(':').append(part);
      }
      text.append(';');
    }
    return text.toString();
  }

  @Override
  public Integer getKey(T element) {
    flow.requireAdmissible(element);
    locator().next();
    return KeyPartition.hashOf(values(element));
  }

  private RowLocator<T> locator() {
    locator =
        locator == null ? new RowLocator<>(flow, "its subtask since that started", null) : locator;
    return locator;
  }
}
