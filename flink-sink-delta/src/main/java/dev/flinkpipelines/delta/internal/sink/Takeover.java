package dev.flinkpipelines.delta.internal.sink;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.table.Failures;
import dev.flinkpipelines.delta.internal.table.log.NewTable;
import dev.flinkpipelines.delta.internal.table.log.Ownership;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.delta.internal.table.log.TableProperties;
import dev.flinkpipelines.delta.internal.table.log.TableSetup;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.storage.TableHistory;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * Makes one of the pipeline's tables what a run asks for: created or emptied once, marked as the
 * pipeline's, and described as it is declared. Each of its writers does this, and the first
 * succeeds.
 */
final class Takeover {
  private static final int ATTEMPTS = 100;

  private final TableLog log;
  private final FlowContext<?> flow;
  private final TableClaim claim;
  private final NewTable declared;
  private final ReadableConfig settings;

  Takeover(
      TableLog log,
      FlowContext<?> flow,
      TableClaim claim,
      NewTable declared,
      ReadableConfig settings) {
    this.log = log;
    this.flow = flow;
    this.claim = claim;
    this.settings = settings;
    // A new column of this type needs a table feature, which a table that is not ours is not given.
    this.declared =
        LogicalTypeChecks.hasNested(
                claim.columns(), type -> type.is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE))
            ? declared.with(Map.of("delta.feature.timestampNtz", "supported"))
            : declared;
  }

  void complete(ThrowingConsumer<ThrowingRunnable<IOException>, IOException> exclusively)
      throws IOException {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      if (isDone()) {
        return;
      }
      exclusively.accept(this::advance);
    }
    throw new IOException("Other writers kept changing the table while it was being prepared");
  }

  private boolean isDone() throws IOException {
    return Ownership.ready(log, claim)
        .filter(table ->
            !table.getTableProperties().containsKey(Ownership.OWNER) || declared.describes(table))
        .isPresent();
  }

  private void advance() throws IOException {
    if (isDone()) {
      return;
    }
    FlowIdentity.of(flow).claim();
    Optional<Snapshot> ready = Ownership.ready(log, claim);
    if (ready.isPresent()) {
      new TableSetup(log).describe(ready.get(), declared);
      return;
    }
    NewTable marked =
        declared.with(
            Map.of(Ownership.OWNER, claim.pipeline(), Ownership.GENERATION, claim.stamp()));
    Optional<Snapshot> found = log.latest();
    if (found.isPresent() && generationIsOurs(found.get())) {
      return;
    } else if (found.isPresent()) {
      requireReplaceable(log, found.get(), claim.name(), flow.resolveOptions());
    }
    requireOthersReplaceable();
    TableHistory history =
        requireNonNull(FlowIdentity.of(flow).storage()).pipeline().table(claim.name());
    history.begin(claim.generation());
    try {
      Failures.explained(() -> {
        begin(found, marked);
        return true;
      });
    } catch (PipelineException refusal) {
      // Otherwise the next run would apply a refresh that the user may no longer want.
      if (log.latest().filter(this::generationIsOurs).isEmpty()) {
        history.withdraw(claim.generation());
      }
      throw refusal;
    }
  }

  private void begin(Optional<Snapshot> found, NewTable marked) throws IOException {
    if (found.isEmpty()) {
      log.create(marked);
    } else if (claim.start() == TableClaim.Start.NEW
        && !claim.isView()
        && !found.get().getTableProperties().containsKey(Ownership.OWNER)) {
      // Someone has made it for the pipeline, and its columns may say more than the flows' do.
      new TableSetup(log).describe(found.get(), marked);
    } else {
      new TableSetup(log).replace(found.get(), marked);
    }
  }

  /** A task whose lock has lapsed may have been faster. */
  private boolean generationIsOurs(Snapshot table) {
    return Ownership.generation(table).equals(claim.stamp())
        && claim.pipeline().equals(table.getTableProperties().get(Ownership.OWNER));
  }

  /** A refresh that one table refuses must leave all as they are. */
  private void requireOthersReplaceable() throws IOException {
    for (Map.Entry<String, SinkOptions> other : claim.refreshedTables().entrySet()) {
      if (!other.getKey().equals(claim.name())) {
        SinkOptions options =
            other
                .getValue()
                .resolve(
                    flow.format(),
                    problem -> {
                      throw new PipelineException(problem);
                    });
        try (TableLog otherLog = DeltaOptions.openLog(options, settings)) {
          Optional<Snapshot> table = otherLog.latest();
          if (table.filter(this::generationIsOurs).isPresent()) {
            // Whoever began that one has checked them all.
            return;
          } else if (table.isPresent()) {
            requireReplaceable(otherLog, table.get(), other.getKey(), options);
          }
        }
      }
    }
  }

  private void requireReplaceable(
      TableLog tableLog, Snapshot table, String name, SinkOptions options) throws IOException {
    Map<String, String> properties = new HashMap<>(table.getTableProperties());
    String owner = properties.get(Ownership.OWNER);
    String handOver =
        "Give it another place or, to let this pipeline empty it, run ALTER TABLE ... SET TBLPROPERTIES ('%s' = '%s')."
            .formatted(Ownership.OWNER, claim.pipeline());
    if (owner != null && !owner.equals(claim.pipeline())) {
      throw new PipelineException(
          "table '%s' belongs to pipeline '%s'. %s".formatted(name, owner, handOver));
    }
    TableLog.requireWritable(table);
    if (!Ownership.holdsRows(tableLog, table)) {
      return;
    } else if (owner == null) {
      throw new PipelineException(
          "table '%s' holds rows and was not created by this pipeline, so it is not emptied. %s"
              .formatted(name, handOver));
    } else if (claim.start() != TableClaim.Start.REFRESHED) {
      throw new PipelineException(
          "table '%s' holds rows of a run that the pipeline's storage and snapshot do not know, and would get them again. Go back to that storage, or rebuild the table with fullRefresh(\"%s\")."
              .formatted(name, name));
    }
    properties.putAll(DeltaOptions.properties(options, _ -> {}));
    Map.of(TableClaim.RESET_ALLOWED, "false", TableProperties.APPEND_ONLY, "true")
        .forEach((key, value) -> {
          if (value.equalsIgnoreCase(properties.getOrDefault(key, "").strip())) {
            throw new PipelineException(
                "table '%s' has the property %s=%s, so it is not emptied. To allow that, declare the table with the opposite value as an option."
                    .formatted(name, key, value));
          }
        });
  }
}
