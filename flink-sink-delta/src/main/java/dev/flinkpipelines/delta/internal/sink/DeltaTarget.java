package dev.flinkpipelines.delta.internal.sink;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.flinkpipelines.delta.internal.sink.rewrite.KeptValues;
import dev.flinkpipelines.delta.internal.sink.rewrite.Keys;
import dev.flinkpipelines.delta.internal.sink.rewrite.Retraction;
import dev.flinkpipelines.delta.internal.sink.rewrite.StoredKey;
import dev.flinkpipelines.delta.internal.sink.rewrite.Upsert;
import dev.flinkpipelines.delta.internal.table.Failures;
import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.log.Change;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.Ownership;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.delta.internal.table.schema.Compatibility;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.schema.Unfilled;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.commit.Epoch;
import dev.flinkpipelines.internal.commit.EpochTarget;
import dev.flinkpipelines.internal.commit.TargetState;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.spi.FlowContext;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Commits each epoch as one version of the table, with the epoch's id in a {@code txn} action. */
final class DeltaTarget implements EpochTarget<StagedFiles> {
  private final SharedTable shared;
  private final TableLog log;
  private final CommitAudit audit;
  private final Optional<Boolean> compacts;

  private final DataFileWriter.Limits limits;
  private final FlowContext<?> flow;

  /** The upsert of the epoch being committed, kept for what it has read if it must try again. */
  private final IdentityHashMap<Epoch<StagedFiles>, Upsert> unfinished = new IdentityHashMap<>();

  private @Nullable Snapshot inspected;
  private @Nullable TargetState found;

  /** A loss that a commit came upon, for the inspection that follows it. */
  private TargetState.@Nullable RolledBack unreported;

  DeltaTarget(
      SharedTable shared,
      FlowContext<?> flow,
      Optional<Boolean> compacts,
      DataFileWriter.Limits limits) {
    this.flow = flow;
    this.shared = shared;
    this.log = shared.log();
    this.audit = new CommitAudit(log);
    this.limits = limits;
    this.compacts = compacts;
  }

  @Override
  public TargetState inspect(String writerId, TargetState.Recorded known) throws IOException {
    found = unreported != null ? unreported : shared.inTurn(() -> look(writerId, known));
    unreported = null;
    return found;
  }

  private TargetState look(String writerId, TargetState.Recorded known) throws IOException {
    boolean isFirstLook = inspected == null;
    inspected = Failures.explained(log::latest).orElse(null);
    return audit.examine(inspected, writerId, known, isFirstLook);
  }

  @Override
  public Optional<String> commit(Epoch<StagedFiles> epoch) throws IOException {
    return shared.inTurn(() -> isStillDue(epoch) ? write(epoch) : Optional.empty());
  }

  /** Looks again if another flow has had its turn since, which spares a race that we would lose. */
  private boolean isStillDue(Epoch<StagedFiles> epoch) throws IOException {
    if (inspected == null || log.isNewestKnown(inspected)) {
      return true;
    }
    if (!(found instanceof TargetState.Recorded before)) {
      return false;
    }
    found = look(epoch.writerId(), before);
    if (found instanceof TargetState.RolledBack loss) {
      unreported = loss;
    }
    return found instanceof TargetState.Recorded now && Objects.equals(now.last(), before.last());
  }

  private Optional<String> write(Epoch<StagedFiles> epoch) throws IOException {
    Snapshot table = inspected;
    if (table == null) {
      throw new PipelineException("the table was deleted while rows were pending.");
    }
    if (BoundFlow.of(flow).sequencing() == BoundFlow.Sequencing.AUTO_CDC
        && found instanceof TargetState.Recorded own
        && own.last() == null
        && Ownership.holdsRows(log, table)) {
      throw new PipelineException(
          "the table holds rows that this AUTO CDC flow has not seen, so it cannot tell which"
              + " changes are newer. Nothing was committed. Empty the table and run again, and send"
              + " those rows as events of the lowest sequence.");
    }
    TableLayout layout = TableLog.requireWritable(table);
    String tableId = KernelInternals.tableId(table);
    List<DataFile> files = new ArrayList<>();
    for (StagedFiles staged : epoch.messages()) {
      Ownership.requireSameGeneration(staged.layout(), layout);
      Compatibility.require(staged.layout(), staged.columns(), staged.lackingFields(), layout);
      if (epoch.restored() || !staged.tableId().equals(tableId)) {
        requirePresent(table, staged.files());
      }
      NewRules.require(staged, table.getPath(), layout, log.store());
      files.addAll(staged.files());
    }
    Keys keys = epoch.messages().getFirst().keys();
    Optional<Snapshot> committed =
        Failures.explained(() ->
            log.signedBy(FlowIdentity.of(flow).pipeline(), flow.flow())
                .write(
                    table,
                    CommitAudit.appId(epoch.writerId()),
                    epoch.id().token(),
                    epoch.count(),
                    keys == null
                        ? append(epoch, files, table, layout)
                        : upsert(epoch, keys, files, table, layout),
                    keys == null));
    if (committed.isPresent()) {
      unfinished.clear();
      audit.watch(committed.get().getVersion());
      if (compacts.orElse(
          keys != null
              || layout
                  .properties()
                  .getOrDefault("delta.autoOptimize.autoCompact", "")
                  .matches("(?i)true|auto|legacy"))) {
        shared.compactor().committed(audit::watch);
      }
    }
    return committed.map(version -> audit.receipt(version, version.getVersion()));
  }

  @Override
  public Optional<TargetState.RolledBack> audit(boolean isLast) throws IOException {
    Snapshot table = inspected;
    return table == null
        ? Optional.empty()
        : Failures.explained(() -> audit.findLoss(table, isLast));
  }

  private Change append(
      Epoch<StagedFiles> epoch, List<DataFile> files, Snapshot table, TableLayout layout)
      throws IOException {
    // After a rewind the table may have a file already, and would then have it twice.
    Set<String> masked =
        epoch.restored() && layout.features().contains("deletionVectors")
            ? TableFile.list(table, log.store(), file -> file.deletedCount() > 0).stream()
                .map(TableFile::uri)
                .collect(toSet())
            : Set.of();
    var change = new Change();
    files.stream()
        .map(TableFile::of)
        .filter(file -> !masked.contains(file.uri()))
        .forEach(change::add);
    return change;
  }

  private Change upsert(
      Epoch<StagedFiles> epoch, Keys keys, List<DataFile> files, Snapshot table, TableLayout layout)
      throws IOException {
    Keys.requireSupport(layout, "delta.`" + table.getPath() + "`");
    if (keys.kind() == Keys.Kind.WHOLE_ROW) {
      return new Retraction(table, layout, log.store(), keys, files).plan(limits);
    } else if (!unfinished.containsKey(epoch)
        || !layout.equals(epoch.messages().getFirst().layout())) {
      unfinished.clear();
      unfinished.put(epoch, new Upsert(keys, files, lookups(epoch, keys, table, layout), limits));
    }
    StagedFiles first = epoch.messages().getFirst();
    var kept =
        new KeptValues(
            table.getPath(),
            log.store(),
            layout,
            Unfilled.find(layout, first.layout(), first.columns(), first.lackingFields()),
            limits);
    return requireNonNull(unfinished.get(epoch)).plan(table, layout, kept, log.store());
  }

  /** Returns what the writers have looked up, if all of them have and it still holds. */
  private static List<String> lookups(
      Epoch<StagedFiles> epoch, Keys keys, Snapshot table, TableLayout layout) {
    boolean areWhole =
        epoch.messages().stream()
            .allMatch(staged ->
                !staged.lookups().isEmpty()
                    && staged.tableId().equals(KernelInternals.tableId(table))
                    && new StoredKey(keys, staged.layout()).isSameIn(layout));
    return areWhole
        ? epoch.messages().stream().flatMap(staged -> staged.lookups().stream()).toList()
        : List.of();
  }

  /** VACUUM deletes files that no commit names, and adding a missing file would break the table. */
  private void requirePresent(Snapshot table, List<DataFile> files) throws IOException {
    for (DataFile file : files) {
      if (log.store()
          .find(table.getPath() + "/" + file.path())
          .filter(found -> found.getSize() == file.size())
          .isEmpty()) {
        throw new PipelineException(
            "the pending file %s is no longer in %s; VACUUM may have deleted it. Nothing was committed. Drop the pending rows with dropPendingCommits() and read them again with fullRefresh(...)."
                .formatted(file.path(), table.getPath()));
      }
    }
  }

  @Override
  public void close() throws IOException {
    shared.release();
  }
}
