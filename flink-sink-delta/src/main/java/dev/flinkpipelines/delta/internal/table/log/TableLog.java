package dev.flinkpipelines.delta.internal.table.log;

import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.schema.UnsupportedFeatures;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.Snapshot;
import io.delta.kernel.data.Row;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.exceptions.InvalidTableException;
import io.delta.kernel.exceptions.KernelException;
import io.delta.kernel.exceptions.UnsupportedProtocolVersionException;
import io.delta.kernel.exceptions.UnsupportedTableFeatureException;
import io.delta.kernel.utils.FileStatus;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads a table's latest version and commits the next. One thread at a time uses it. */
public final class TableLog implements Closeable {
  private static final int LISTING_ATTEMPTS = 10;

  private final TableLocator locator;

  private final LogUpkeep upkeep;
  private final LogHistory history = new LogHistory();
  private CommitInfo commitInfo;
  private @Nullable Snapshot cached;
  private @Nullable FileStatus cachedCommit;
  private boolean storeIsChecked;

  public TableLog(TableLocator locator, Optional<String> userMetadata) {
    this.locator = locator;
    this.commitInfo = new CommitInfo(userMetadata, Map.of());
    this.upkeep = new LogUpkeep(locator);
  }

  /** Names the pipeline and the flow in the commits that follow. */
  public TableLog signedBy(String pipeline, String flow) {
    commitInfo = commitInfo.by(pipeline, flow);
    return this;
  }

  /** Returns whether a catalog ratifies the commits, so that none can be overwritten. */
  public boolean isCatalogManaged() {
    return !locator.isDecidedByLog();
  }

  public boolean allows(TableLocator.Maintenance work) throws IOException {
    return locator.allows(work);
  }

  public LogHistory history() {
    return history;
  }

  /** Returns whether no later version has been seen, without looking for one. */
  public boolean isNewestKnown(Snapshot snapshot) {
    return cached != null && isSame(cached, snapshot);
  }

  public TableStore store() {
    return locator.store();
  }

  /**
   * Returns the latest version. If no one else has committed, this takes three look-ups and no
   * listing, so it does not slow down as the log grows.
   */
  public Optional<Snapshot> latest() throws IOException {
    locator.requireUnmoved();
    Optional<Snapshot> reloaded = upkeep.takeReloaded();
    Snapshot known = reloaded.orElse(cached);
    // Loading lists the whole log, so the upkeep's snapshot is taken unless commits have overtaken
    // it.
    if (cached == null
        || known == null
        || !isSame(known, cached)
        || !isLatest(cached)
        || !hasItsCheckpoint(known)) {
      remember(load().orElse(null));
    } else if (reloaded.isPresent()) {
      remember(known);
    }
    return Optional.ofNullable(cached);
  }

  /** Another engine may write over a checkpoint, or clean it away, without making a commit. */
  private boolean hasItsCheckpoint(Snapshot snapshot) throws IOException {
    List<FileStatus> parts = KernelInternals.checkpointFiles(snapshot);
    return parts.isEmpty()
        || store()
            .find(parts.getFirst().getPath())
            .filter(found -> found.getSize() == parts.getFirst().getSize())
            .isPresent();
  }

  /** Returns an earlier version of a table that was loaded. */
  public Snapshot at(long version) throws IOException {
    return locator.load(Optional.of(version)).orElseThrow();
  }

  private Optional<Snapshot> load() throws IOException {
    for (int attempt = 1; ; attempt++) {
      try {
        return locator.load();
      } catch (UnsupportedTableFeatureException
          | UnsupportedProtocolVersionException
          | InvalidTableException e) {
        // A listing is not atomic: while others commit, it can show a version without the one
        // before.
        if (!(e instanceof InvalidTableException) || attempt == LISTING_ATTEMPTS) {
          throw new PipelineException("the table cannot be read: " + e.getMessage(), e);
        }
      }
    }
  }

  /** Refuses a table with a rule or feature that we could not honour. */
  public static TableLayout requireWritable(Snapshot snapshot) {
    TableLayout layout = TableLayout.of(snapshot);
    UnsupportedFeatures.require(layout);
    try {
      KernelInternals.requireWritable(snapshot);
    } catch (KernelException e) {
      throw new PipelineException("the table cannot be written: " + e.getMessage(), e);
    }
    return layout;
  }

  /** Returns the last version that an application recorded with {@link #write}. */
  public Optional<Long> transactionVersion(Snapshot snapshot, String appId) {
    return KernelInternals.transactionVersion(snapshot, Engines.on(store()), appId);
  }

  /**
   * Commits a change as the version after {@code base}. Returns empty if another writer took that.
   *
   * @param epochs how many of the application's versions it stands for
   * @param isBlindAppend whether the change was made without reading the table. Kernel never says
   *     so, and Databricks aborts a concurrent MERGE over a commit that may have read.
   */
  public Optional<Snapshot> write(
      Snapshot base,
      String appId,
      long appVersion,
      int epochs,
      Change change,
      boolean isBlindAppend)
      throws IOException {
    if (transactionVersion(base, appId).filter(recorded -> recorded >= appVersion).isPresent()) {
      throw new PipelineException(
          "the table already holds this commit, or a later one of the same writer.");
    }
    Map<String, Object> info =
        commitInfo.fields(base, Map.of("epochs", Integer.toString(epochs)), change.metrics());
    info.put("isBlindAppend", isBlindAppend);
    Map<String, Map<String, ?>> amendments = new HashMap<>(Map.of("/commitInfo", info));
    if (change.isRecorded()) {
      amendments.put("/remove", Map.of("dataChange", true));
    }
    Engine engine = Engines.on(store(), amendments);
    return commit(
        base,
        () ->
            KernelInternals.update(
                base, TableLocator.ENGINE_INFO, Optional.of(Map.entry(appId, appVersion))),
        engine,
        change.stage(base.getPath(), store(), true));
  }

  /**
   * Commits a change that leaves the rows as they are. Returns empty if another writer was first.
   */
  public Optional<Snapshot> rearrange(Snapshot base, Change change) throws IOException {
    return commit(
        base,
        () -> KernelInternals.update(base, TableLocator.ENGINE_INFO, Optional.empty()),
        engineFor(base, "OPTIMIZE", change.metrics()),
        change.stage(base.getPath(), store(), false));
  }

  /** Creates the table, unless another writer is first. */
  public void create(NewTable table) throws IOException {
    locator.create(table);
  }

  Engine engineFor(Snapshot base, String operation, Map<String, Long> metrics) {
    Map<String, Object> info = commitInfo.fields(base, Map.of(), metrics);
    info.put("operation", operation);
    return Engines.on(store(), Map.of("/commitInfo", info));
  }

  Optional<Snapshot> commit(
      Snapshot base,
      Supplier<io.delta.kernel.Transaction> transaction,
      Engine engine,
      List<Row> actions)
      throws IOException {
    if (!storeIsChecked && locator.isDecidedByLog()) {
      store().requireAtomicCreate(base.getPath() + "/_delta_log");
      storeIsChecked = true;
    }
    remember(null);
    Optional<Snapshot> committed;
    try {
      committed =
          Transactions.commit(transaction, engine, actions)
              .map(result -> result.getPostCommitSnapshot().orElseThrow());
    } catch (IOException | PipelineException e) {
      locator.explainCommitFailure(e);
      throw e;
    }
    if (committed.isPresent()) {
      // Readers that do not ask the catalog see a managed commit only once it is published.
      Snapshot published =
          locator.isDecidedByLog() ? committed.get() : committed.get().publish(engine);
      remember(published);
      upkeep.after(published);
    }
    return committed;
  }

  private void remember(@Nullable Snapshot snapshot) throws IOException {
    cached = snapshot;
    cachedCommit =
        snapshot == null
            ? null
            : store().find(LogHistory.commitPath(snapshot, snapshot.getVersion())).orElse(null);
  }

  private static boolean isSame(Snapshot one, Snapshot other) {
    return one.getVersion() == other.getVersion()
        && KernelInternals.tableId(one).equals(KernelInternals.tableId(other));
  }

  /** Our version's file must be the same too: the folder may have been emptied and refilled. */
  private boolean isLatest(Snapshot snapshot) throws IOException {
    return locator.isDecidedByLog()
        && cachedCommit != null
        && store().find(LogHistory.commitPath(snapshot, snapshot.getVersion() + 1)).isEmpty()
        && store().find(cachedCommit.getPath()).equals(Optional.of(cachedCommit));
  }

  @Override
  public void close() throws IOException {
    try (locator) {
      upkeep.close();
    }
  }
}
