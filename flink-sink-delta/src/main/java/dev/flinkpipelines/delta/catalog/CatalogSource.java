package dev.flinkpipelines.delta.catalog;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.log.Engines;
import dev.flinkpipelines.delta.log.KernelInternals;
import dev.flinkpipelines.delta.log.NewTable;
import dev.flinkpipelines.delta.log.PathSource;
import dev.flinkpipelines.delta.log.TableSource;
import dev.flinkpipelines.delta.storage.TableStore;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.Snapshot;
import io.delta.kernel.TableManager;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.exceptions.InvalidTableException;
import io.delta.kernel.exceptions.UnsupportedProtocolVersionException;
import io.delta.kernel.exceptions.UnsupportedTableFeatureException;
import io.delta.kernel.transaction.CreateTableTransactionBuilder;
import io.delta.kernel.unitycatalog.UCCatalogManagedClient;
import io.delta.kernel.unitycatalog.UCTableIdentifier;
import io.delta.storage.commit.TableIdentifier;
import io.delta.storage.commit.uccommitcoordinator.UCDeltaClient;
import io.delta.storage.commit.uccommitcoordinator.UCDeltaModels;
import io.delta.storage.commit.uccommitcoordinator.UCDeltaTokenBasedRestClient;
import io.delta.storage.commit.uccommitcoordinator.exceptions.NoSuchTableException;
import io.unitycatalog.client.ApiException;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.util.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * A table in Unity Catalog. The catalog ratifies the commits of a catalog-managed table, and only
 * points at any other. The storage credentials that it vends renew themselves through its client.
 */
public final class CatalogSource implements TableSource {
  private static final Duration ASK_INTERVAL = Duration.ofSeconds(1);

  private final TableName name;
  private final String uri;
  private final Optional<String> externalLocation;
  private final Function<Map<String, String>, Configuration> hadoop;
  private final UCDeltaClient client;
  private final UCCatalogManagedClient managedClient;
  private volatile @Nullable Found found;
  private long lastAskedNanos = System.nanoTime();

  private record Found(String id, String location, boolean managed, TableStore store) {}

  /**
   * Prepares to look a table up.
   *
   * @param signIn the client's {@code auth.*} settings
   * @param externalLocation where to create the table; if empty, it is created managed
   * @param hadoop builds Hadoop's configuration, given the vended settings
   */
  public CatalogSource(
      TableName name,
      String uri,
      Map<String, String> signIn,
      Optional<String> externalLocation,
      Function<Map<String, String>, Configuration> hadoop) {
    this.name = name;
    this.uri = uri;
    this.externalLocation = externalLocation;
    this.hadoop = hadoop;
    Map<String, String> settings = new HashMap<>(signIn);
    settings.put("uri", uri);
    // That wrapper keeps Hadoop's cache from mixing up credentials, and we do not use the cache.
    settings.put("credScopedFs.enabled", "false");
    this.client = new UCDeltaTokenBasedRestClient(settings, () -> hadoop.apply(Map.of()));
    this.managedClient = new UCCatalogManagedClient(client);
  }

  @Override
  public Optional<Snapshot> load() throws IOException {
    try {
      Found table = found == null ? find() : found;
      return table.managed()
          ? Optional.of(
              managedClient.loadSnapshot(
                  Engines.on(table.store()),
                  table.id(),
                  table.location(),
                  kernelName(),
                  Optional.empty(),
                  Optional.empty()))
          : Optional.of(
              new PathSource(table.location(), table.store())
                  .load()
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
      throw explain(e, "read");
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
          "table " + name + " was dropped from the catalog while the job wrote to it.", dropped);
    } catch (IOException e) {
      throw explain(e, "read");
    }
    throw new PipelineException(
        "table "
            + name
            + " is no longer at "
            + table.location()
            + ": it was replaced while the job wrote to it.");
  }

  @Override
  public void explainCommitFailure(Exception failure) throws IOException {
    if (!isDecidedByLog()) {
      throwIfRefused(failure, "commit to");
      throw explain(failure, "commit to");
    }
  }

  private Found find() throws IOException {
    UCDeltaModels.TableInfo info = client.loadTable(clientName());
    TableStore store =
        TableStore.open(info.getLocation(), () -> hadoop.apply(info.getStorageProperties()));
    if (externalLocation.filter(given -> !isAt(store, info.getLocation(), given)).isPresent()) {
      store.close();
      throw new PipelineException(
          "table " + name + " is at " + info.getLocation() + ", not at the option 'location'.");
    }
    // Older managed tables have no catalogManaged feature, and their log still decides.
    boolean managed =
        info.getTableType() == UCDeltaModels.TableType.MANAGED
            && info.getMetadata()
                .getConfiguration()
                .containsKey(UCCatalogManagedClient.UC_TABLE_ID_KEY);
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
        throw explain(e, "create");
      }
    }
  }

  private void createExternal(NewTable table, String location) throws IOException {
    try (var files =
        new PathSource(location, TableStore.open(location, () -> hadoop.apply(Map.of())))) {
      if (files.load().isEmpty()) {
        files.create(table);
      }
      Snapshot first = files.load().orElseThrow();
      URI registered =
          new org.apache.hadoop.fs.Path(first.getPath().replaceFirst("^s3a:", "s3:")).toUri();
      client.createTable(
          registered,
          clientName(),
          UCDeltaModels.TableType.EXTERNAL,
          KernelInternals.catalogMetadata(first),
          KernelInternals.catalogProtocol(first),
          List.of(),
          first.getTimestamp(Engines.on(files.store())),
          Optional.empty());
    }
  }

  private void createManaged(NewTable table) throws IOException {
    UCDeltaModels.StagingTableInfo staging = client.createStagingTable(clientName());
    Map<String, String> properties = new HashMap<>(table.properties());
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
        TableStore.open(
            staging.getLocation(), () -> hadoop.apply(staging.getStorageProperties()))) {
      Engine engine = Engines.on(store);
      // Without a name, Kernel only writes version 0. Its own registration omits partition columns.
      String id = staging.getTableId().toString();
      new NewTable(table.schema(), table.partitionColumns(), properties)
          .commit(stage(id, staging.getLocation(), table), store);
      Snapshot first =
          TableManager.loadSnapshot(staging.getLocation()).withMaxCatalogVersion(0).build(engine);
      client.createTable(
          new org.apache.hadoop.fs.Path(staging.getLocation()).toUri(),
          clientName(),
          UCDeltaModels.TableType.MANAGED,
          KernelInternals.catalogMetadata(first),
          KernelInternals.catalogProtocol(first),
          List.of(),
          first.getTimestamp(engine),
          Optional.empty());
    }
  }

  @SuppressWarnings("deprecation")
  private CreateTableTransactionBuilder stage(String id, String location, NewTable table) {
    return managedClient.buildCreateTableTransaction(id, location, table.schema(), ENGINE_INFO);
  }

  /** Throws what no restart can cure, and returns the rest. */
  private IOException explain(Exception failure, String action) {
    if (failure instanceof PipelineException
        || failure instanceof UnsupportedTableFeatureException
        || failure instanceof UnsupportedProtocolVersionException
        || failure instanceof InvalidTableException) {
      throw (RuntimeException) failure;
    }
    throwIfRefused(failure, action);
    return new IOException(subject(action) + failure, failure);
  }

  private String subject(String action) {
    return "Unity Catalog at %s would not %s table %s: ".formatted(uri, action, name);
  }

  private void throwIfRefused(Exception failure, String action) {
    Optional<ApiException> reply = ExceptionUtils.findThrowable(failure, ApiException.class);
    String said = reply.map(ApiException::getResponseBody).orElse("");
    String problem =
        switch (reply.map(ApiException::getCode).orElseGet(() -> quotedStatus(failure))) {
          case 400 -> "it rejected the request. " + said;
          case 401 ->
              "it did not accept the credentials. Check the 'catalog.token' or 'catalog.oauth.*'"
                  + " options.";
          case 403 ->
              "permission was denied. The principal needs USE CATALOG and USE SCHEMA, with SELECT"
                  + " and MODIFY on the table or CREATE TABLE on the schema. "
                  + said;
          case 404 ->
              "catalog '%s' or its schema '%s' does not exist. Create them first. %s"
                  .formatted(name.catalog(), name.schema(), said);
          default ->
              ExceptionUtils.findThrowable(
                          failure,
                          cause ->
                              String.valueOf(cause.getMessage())
                                  .matches(
                                      "(?s)Failed to fetch OAuth token. HTTP status: 40[013].*"))
                      .isPresent()
                  ? "the token endpoint did not accept the client. Check the 'catalog.oauth.*'"
                      + " options."
                  : null;
        };
    if (problem != null) {
      throw new PipelineException(subject(action) + problem);
    }
  }

  /** For a commit that is not authorized, the client keeps the status only in its message. */
  private static int quotedStatus(Exception failure) {
    Matcher status =
        Pattern.compile("\\(HTTP (40[13])\\)").matcher(String.valueOf(failure.getMessage()));
    return status.find() ? Integer.parseInt(status.group(1)) : 0;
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
    try (client) {
      Found table = found;
      if (table != null) {
        table.store().close();
      }
    }
  }
}
