package dev.flinkpipelines.delta.internal.table.catalog;

import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.Meta;
import io.delta.storage.commit.uccommitcoordinator.UCDeltaClient;
import io.delta.storage.commit.uccommitcoordinator.UCDeltaTokenBasedRestClient;
import io.unitycatalog.client.ApiException;
import io.unitycatalog.client.auth.TokenProvider;
import io.unitycatalog.hadoop.UCCredentialHadoopConfs;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.FlinkVersion;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.hadoop.conf.Configuration;

/** Reaches Unity Catalog about one table, and opens storage with the credentials that it vends. */
public final class CatalogClient implements Closeable {
  /** Databricks goes by these to tell what a client can do. */
  private static final Map<String, String> VERSIONS =
      Map.of(
          "FlinkPipelines",
          "0.1.0",
          "Delta",
          Meta.KERNEL_VERSION,
          "Kernel",
          Meta.KERNEL_VERSION,
          "Flink",
          FlinkVersion.current().toString(),
          "Java",
          System.getProperty("java.version"));

  final TableName name;
  final CatalogErrors errors;
  final UCDeltaClient tables;

  private final String uri;
  private final TokenProvider tokens;
  private final TimeLimit timeLimit;
  private final Function<Map<String, String>, Configuration> hadoop;

  /** Asks for credentials of some kind. */
  interface Request
      extends FunctionWithException<
          UCCredentialHadoopConfs.Builder, Map<String, String>, ApiException> {}

  /**
   * Prepares to ask.
   *
   * @param signIn the settings of a {@link TokenProvider}
   * @param hadoop builds Hadoop's configuration, given the vended settings
   */
  public CatalogClient(
      TableName name,
      String uri,
      Map<String, String> signIn,
      Duration timeout,
      Function<Map<String, String>, Configuration> hadoop) {
    this.name = name;
    this.uri = uri;
    this.hadoop = hadoop;
    this.errors = new CatalogErrors(name, uri);
    this.tokens = TokenProvider.create(signIn);
    this.timeLimit = new TimeLimit(timeout);
    // On any failure to get credentials for writing, this client would settle for those for
    // reading.
    Map<String, String> settings =
        new HashMap<>(Map.of("uri", uri, "credentialVending.enabled", "false"));
    signIn.forEach((key, value) -> settings.put("auth." + key, value));
    VERSIONS.forEach((part, version) -> settings.put("appVersions." + part, version));
    this.tables =
        timeLimit.around(UCDeltaClient.class, new UCDeltaTokenBasedRestClient(settings, null));
  }

  /** Opens a location with vended credentials, which renew themselves. */
  TableStore open(String location, Request request) throws IOException {
    Map<String, String> vended = vend(location, request);
    return TableStore.open(location, () -> hadoop.apply(vended));
  }

  TableStore openWithOwnCredentials(String location) throws IOException {
    return TableStore.open(location, () -> hadoop.apply(Map.of()));
  }

  private Map<String, String> vend(String location, Request request) throws IOException {
    String scheme = new org.apache.hadoop.fs.Path(location).toUri().getScheme();
    if (scheme == null || scheme.equals("file")) {
      return Map.of();
    }
    UCCredentialHadoopConfs.Builder builder =
        UCCredentialHadoopConfs.builder(uri, scheme)
            .tokenProvider(tokens)
            .addAppVersions(VERSIONS)
            // That wrapper keeps Hadoop's cache from mixing up credentials, and we do not use the
            // cache.
            .enableCredentialScopedFs(false)
            .hadoopConf(hadoop.apply(Map.of()));
    try {
      return timeLimit.call(() -> request.apply(builder));
    } catch (IllegalArgumentException e) {
      throw new PipelineException(
          "the credentials that Unity Catalog vends for "
              + location
              + " cannot be used: "
              + e.getMessage(),
          e);
    } catch (Exception e) {
      throw new IOException("no credentials were vended: " + e, e);
    }
  }

  @Override
  public void close() throws IOException {
    tables.close();
  }
}
