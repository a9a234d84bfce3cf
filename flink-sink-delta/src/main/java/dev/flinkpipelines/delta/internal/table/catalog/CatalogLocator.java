package dev.flinkpipelines.delta.internal.table.catalog;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.log.Engines;
import dev.flinkpipelines.delta.internal.table.log.NewTable;
import dev.flinkpipelines.delta.internal.table.log.PathLocator;
import dev.flinkpipelines.delta.internal.table.log.TableLocator;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.Snapshot;
import io.delta.kernel.TableManager;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.transaction.CreateTableTransactionBuilder;
import io.delta.kernel.unitycatalog.UCCatalogManagedClient;
import io.delta.kernel.unitycatalog.UCTableIdentifier;
import io.delta.storage.commit.TableIdentifier;
import io.delta.storage.commit.uccommitcoordinator.UCDeltaClient;
import io.delta.storage.commit.uccommitcoordinator.UCDeltaModels;
import io.delta.storage.commit.uccommitcoordinator.exceptions.NoSuchTableException;
import io.unitycatalog.hadoop.UCCredentialHadoopConfs.PathOperation;
import io.unitycatalog.hadoop.UCCredentialHadoopConfs.TableOperation;
import java.io.IOException;
import java.net.URI;
import java.nio.file.AccessDeniedException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * A table in Unity Catalog. The catalog ratifies the commits of a catalog-managed table, and only
 * points at any other.
 */
public final class CatalogLocator implements TableLocator {
  private static final Duration ASK_INTERVAL = Duration.ofSeconds(1);

  private final TableName name;
  private final CatalogClient catalog;
  private final CatalogErrors errors;
  private final Optional<String> externalLocation;
  private final boolean writes;

  private final UCDeltaClient client;
  private final UCCatalogManagedClient managedClient;
  private volatile @Nullable Found found;
  private long lastAskedNanos = System.nanoTime();

  private record Found(String id, String location, boolean managed, TableStore store) {}

  /**
   * Prepares to look a table up.
   *
   * @param externalLocation where to create the table; if empty, it is created managed
   * @param writes whether to ask for credentials that can write
   */
  public CatalogLocator(CatalogClient catalog, Optional<String> externalLocation, boolean writes) {
    this.writes = writes;
    this.catalog = catalog;
    this.name = catalog.name;
    this.errors = catalog.errors;
    this.client = catalog.tables;
    this.externalLocation = externalLocation;
    this.managedClient = new UCCatalogManagedClient(client);
  }

  @Override
  public Optional<Snapshot> load(Optional<Long> version) throws IOException {
    try {
      Found table = found == null ? find() : found;
      return table.managed()
          ? Optional.of(
              managedClient.loadSnapshot(
                  Engines.on(table.store()),
                  table.id(),
                  table.location(),
                  kernelName(),
                  version,
                  Optional.empty()))
          : Optional.of(
              new PathLocator(table.location(), table.store())
                  .load(version)
                  .orElseThrow(() ->
                      new PipelineException(
                          "table "
                              + name
                              + " is in the catalog, but there is no Delta table at "
                              + table.location()
                              + ".")));
    } catch (IOException | RuntimeException e) {
      if (ExceptionUtils.findThrowable(e, NoSuchTableException.class).isPresent()) {
        return Optional.empty();
      }
      throw errors.explain(e, "read");
    }
  }

  /** Dropping an external table leaves its files, and commits to them would go on succeeding. */
  @Override
  public void requireUnmoved() throws IOException {
    Found table = found;
    if (table == null
        || table.managed()
        || System.nanoTime() - lastAskedNanos < ASK_INTERVAL.toNanos()) {
      return;
    }
    lastAskedNanos = System.nanoTime();
    try {
      if (client.loadTable(clientName()).getLocation().equals(table.location())) {
        return;
      }
    } catch (NoSuchTableException dropped) {
      throw new PipelineException(
          "table " + name + " was dropped from the catalog while the job used it.", dropped);
    } catch (IOException e) {
      throw errors.explain(e, "read");
    }
    throw new PipelineException(
        "table "
            + name
            + " is no longer at "
            + table.location()
            + ": it was replaced while the job used it.");
  }

  @Override
  public void explainCommitFailure(Exception failure) throws IOException {
    if (!isDecidedByLog()) {
      errors.throwIfRefused(failure, "commit to");
      throw errors.explain(failure, "commit to");
    }
  }

  private Found find() throws IOException {
    UCDeltaModels.TableInfo info = client.loadTable(clientName());
    boolean isOwned = info.getTableType() == UCDeltaModels.TableType.MANAGED;
    // Older managed tables have no catalogManaged feature, and their log still decides.
    boolean managed =
        isOwned
            && info.getMetadata()
                .getConfiguration()
                .containsKey(UCCatalogManagedClient.UC_TABLE_ID_KEY);
    TableStore store;
    try {
      store =
          catalog.open(
              info.getLocation(),
              request ->
                  request.buildForTable(
                      name.catalog(),
                      name.schema(),
                      name.table(),
                      writes ? TableOperation.READ_WRITE : TableOperation.READ,
                      info.getLocation()));
    } catch (IOException e) {
      if (writes && isOwned && !managed) {
        errors.throwIfReadOnly(e);
      }
      errors.throwIfRefused(e, writes ? "vend write credentials for" : "vend credentials for");
      throw e;
    }
    if (externalLocation.filter(given -> !isAt(store, info.getLocation(), given)).isPresent()) {
      store.close();
      throw new PipelineException(
          "table " + name + " is at " + info.getLocation() + ", not at the option 'location'.");
    }
    var table = new Found(info.getTableId().toString(), info.getLocation(), managed, store);
    found = table;
    return table;
  }

  private static boolean isAt(TableStore store, String location, String given) {
    UnaryOperator<String> plain =
        path ->
            path.replaceFirst("^s3a:", "s3:").replaceFirst("^file:/*", "/").replaceFirst("/+$", "");
    return plain
        .apply(location)
        .equals(plain.apply(given.contains(":") ? given : store.qualify(given)));
  }

  @Override
  public void create(NewTable table) throws IOException {
    try {
      if (externalLocation.isPresent()) {
        createExternal(table, externalLocation.get());
      } else {
        createManaged(table);
      }
    } catch (IOException | RuntimeException e) {
      // Another job may have been first.
      if (load().isEmpty()) {
        throw errors.explain(e, "create");
      }
    }
  }

  private void createExternal(NewTable table, String location) throws IOException {
    String registered = location.replaceFirst("^s3a:", "s3:");
    TableStore store;
    try {
      store =
          catalog.open(
              registered,
              request -> request.buildForPath(registered, PathOperation.PATH_CREATE_TABLE));
    } catch (IOException refusal) {
      if (!Set.of(400, 403, 404).contains(CatalogErrors.status(refusal))) {
        throw refusal;
      }
      // The job may have credentials of its own. If not, the catalog's answer says more.
      try {
        createExternal(table, location, catalog.openWithOwnCredentials(location));
      } catch (IOException | RuntimeException e) {
        boolean storageDeniedAccess =
            ExceptionUtils.findThrowable(e, AccessDeniedException.class).isPresent();
        throw storageDeniedAccess ? refusal : errors.explain(e, "create");
      }
      return;
    }
    createExternal(table, registered, store);
  }

  private void createExternal(NewTable table, String location, TableStore store)
      throws IOException {
    try (var files = new PathLocator(location, store)) {
      if (files.load().isEmpty()) {
        files.create(table);
      }
      Snapshot first = files.load().orElseThrow();
      URI registered =
          new org.apache.hadoop.fs.Path(first.getPath().replaceFirst("^s3a:", "s3:")).toUri();
      register(registered, UCDeltaModels.TableType.EXTERNAL, first, Engines.on(files.store()));
    }
  }

  private void createManaged(NewTable table) throws IOException {
    UCDeltaModels.StagingTableInfo staging = client.createStagingTable(clientName());
    Map<String, String> properties = new HashMap<>();
    staging
        .getRequiredProperties()
        .forEach((key, value) -> {
          // A null stands for a property that the engine must compute.
          if (value != null) {
            properties.put(key, value);
          }
        });
    staging
        .getRequiredProtocol()
        .getWriterFeatures()
        .forEach(feature -> properties.put("delta.feature." + feature, "supported"));
    try (TableStore store =
        catalog.open(
            staging.getLocation(),
            request ->
                request.buildForStagingTable(
                    staging.getTableId().toString(), staging.getLocation()))) {
      Engine engine = Engines.on(store);
      // Without a name, Kernel only writes version 0. Its own registration omits partition columns.
      String id = staging.getTableId().toString();
      table.with(properties).commit(stage(id, staging.getLocation(), table), store);
      Snapshot first =
          TableManager.loadSnapshot(staging.getLocation()).withMaxCatalogVersion(0).build(engine);
      register(
          new org.apache.hadoop.fs.Path(staging.getLocation()).toUri(),
          UCDeltaModels.TableType.MANAGED,
          first,
          engine);
    }
  }

  private void register(URI location, UCDeltaModels.TableType type, Snapshot first, Engine engine)
      throws IOException {
    client.createTable(
        location,
        clientName(),
        type,
        KernelInternals.catalogMetadata(first),
        KernelInternals.catalogProtocol(first),
        KernelInternals.catalogDomains(first),
        first.getTimestamp(engine),
        Optional.empty());
  }

  @SuppressWarnings("deprecation")
  private CreateTableTransactionBuilder stage(String id, String location, NewTable table) {
    return managedClient.buildCreateTableTransaction(id, location, table.schema(), ENGINE_INFO);
  }

  @Override
  public boolean allows(Maintenance work) throws IOException {
    return isDecidedByLog()
        || client.loadTable(clientName()).getClientMaintenanceOperations().contains(work.name());
  }

  private TableIdentifier clientName() {
    return new TableIdentifier(new String[] {name.catalog(), name.schema()}, name.table());
  }

  private UCTableIdentifier kernelName() {
    return new UCTableIdentifier(name.catalog(), name.schema(), name.table());
  }

  @Override
  public TableStore store() {
    return requireNonNull(found).store();
  }

  @Override
  public boolean isDecidedByLog() {
    return !requireNonNull(found).managed();
  }

  @Override
  public void close() throws IOException {
    try (catalog) {
      Found table = found;
      if (table != null) {
        table.store().close();
      }
    }
  }
}
