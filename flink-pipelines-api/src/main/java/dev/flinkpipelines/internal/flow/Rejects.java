package dev.flinkpipelines.internal.flow;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.internal.row.ElementText;
import dev.flinkpipelines.internal.row.JsonWriter;
import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.io.Serializable;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/** Takes the rows that an operator of a flow keeps from its sink. It travels with the operator. */
public final class Rejects<T> implements Serializable {
  /** Where a sink's operator puts the rows that the user's code has rejected. */
  public static final OutputTag<QuarantinedRow> OUTPUT =
      new OutputTag<>("rejects", TypeInformation.of(QuarantinedRow.class));

  private static final long serialVersionUID = 1L;

  private final FlowContext<T> flow;
  private boolean isQuarantined;
  private transient @Nullable JsonWriter json;

  /** An operator of a sink, which the pipeline connects to the flow's quarantine if it has one. */
  public interface Source {
    Optional<Rejects<?>> rejects();
  }

  public Rejects(FlowContext<T> flow) {
    this.flow = flow;
  }

  /** Notes, before submission, that {@link #OUTPUT} is read. */
  public void quarantine() {
    isQuarantined = true;
  }

  public boolean isQuarantined() {
    return isQuarantined;
  }

  /** Sends a row to the quarantine, or fails the job if there is none. */
  public void divert(
      T row, RejectedRowException reason, Supplier<String> whereabouts, Output<?> output) {
    if (!isQuarantined) {
      throw flow.fail(
          "it rejected a row: "
              + reason.getMessage()
              + (". " + whereabouts.get()).stripTrailing()
              + " To go on without such rows, call quarantineRejects(...).",
          reason);
    }
    output.collect(OUTPUT, record(row, String.valueOf(reason.getMessage())));
  }

  /** Returns what a quarantine gets for a row. */
  public StreamRecord<QuarantinedRow> record(T row, String reason) {
    return new StreamRecord<>(new QuarantinedRow(flow.flow(), reason, print(row), Instant.now()));
  }

  private String print(T row) {
    try {
      if (json == null) {
        json = JsonWriter.ofElements(flow.type(), _ -> false);
      }
      return new String(json.object(row), UTF_8);
    } catch (PipelineException | IOException hasNoJsonForm) {
      return ElementText.of(row);
    }
  }
}
