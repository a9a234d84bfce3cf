package dev.flinkpipelines.delta.internal.table;

import static dev.flinkpipelines.spi.SinkOptions.text;

import dev.flinkpipelines.delta.internal.table.catalog.CatalogClient;
import dev.flinkpipelines.delta.internal.table.catalog.CatalogLocator;
import dev.flinkpipelines.delta.internal.table.catalog.TableName;
import dev.flinkpipelines.delta.internal.table.log.PathLocator;
import dev.flinkpipelines.delta.internal.table.log.TableLocator;
import dev.flinkpipelines.delta.internal.table.storage.HadoopSettings;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;

/** The options that name a table and sign in to its storage and catalog. */
public final class TableAddress {
  public static final ConfigOption<String> PATH =
      text(
          TableFormat.PATH,
          "The table's folder, as a URI or an absolute path. Give this or `tableName`.");
  public static final ConfigOption<String> TABLE_NAME =
      text(TableFormat.TABLE_NAME, "A table in Unity Catalog, as `catalog.schema.table`.");
  public static final ConfigOption<String> FILE_SYSTEM =
      text("fs.*", "Hadoop settings, such as `fs.s3a.endpoint`.");
  public static final ConfigOption<String> CATALOG_URI =
      text("catalog.uri", "The address of Unity Catalog or of the Databricks workspace.");
  public static final ConfigOption<String> CATALOG_TOKEN =
      text("catalog.token", "An access token.");
  public static final ConfigOption<Duration> CATALOG_TIMEOUT =
      ConfigOptions.key("catalog.timeout")
          .durationType()
          .defaultValue(Duration.ofSeconds(30))
          .withDescription(
              "How long to wait for the catalog's answer, before the job restarts and asks again.");
  public static final ConfigOption<String> OAUTH_URI =
      text("catalog.oauth.uri", "The token endpoint, to sign in with client credentials.");
  public static final ConfigOption<String> OAUTH_CLIENT_ID =
      text("catalog.oauth.clientId", "The client's id.");
  public static final ConfigOption<String> OAUTH_CLIENT_SECRET =
      text("catalog.oauth.clientSecret", "The client's secret.");

  public static final List<ConfigOption<?>> ALL =
      List.of(
          PATH,
          TABLE_NAME,
          FILE_SYSTEM,
          CATALOG_URI,
          CATALOG_TOKEN,
          CATALOG_TIMEOUT,
          OAUTH_URI,
          OAUTH_CLIENT_ID,
          OAUTH_CLIENT_SECRET);

  private TableAddress() {}

  public static void check(SinkOptions options, Consumer<String> problems) {
    if (options.has(PATH) == options.has(TABLE_NAME)) {
      problems.accept("give exactly one of the options 'path' and 'tableName'.");
    }
    options.find(PATH).ifPresent(path -> checkFolder(PATH, path, problems));
    options.requirePositive(List.of(CATALOG_TIMEOUT), problems);
    if (options.has(TABLE_NAME)) {
      checkCatalog(options, problems);
    }
  }

  public static void checkFolder(
      ConfigOption<String> option, String path, Consumer<String> problems) {
    try {
      URI uri = new org.apache.hadoop.fs.Path(path).toUri();
      if ("file".equalsIgnoreCase(uri.getScheme()) && uri.getAuthority() != null) {
        problems.accept(
            "option '"
                + option.key()
                + "' names a host after file://. Write file:///folder, with three slashes.");
      } else if ("dbfs".equalsIgnoreCase(uri.getScheme())) {
        problems.accept(
            "option '%s' is on DBFS, which exists only inside Databricks. Give the cloud storage's own URI."
                .formatted(option.key()));
      } else if (uri.getScheme() == null && !uri.getPath().startsWith("/")) {
        problems.accept(
            "option '%s' is a relative path, which would name another folder in each process. %s"
                .formatted(
                    option.key(),
                    path.matches("[^./]+(\\.[^./]+){2}")
                        ? "Did you mean the option 'tableName'?"
                        : "Write the whole path."));
      }
    } catch (IllegalArgumentException e) {
      problems.accept("option '" + option.key() + "' is not a path or URI.");
    }
  }

  private static void checkCatalog(SinkOptions options, Consumer<String> problems) {
    if (!options.has(CATALOG_URI)) {
      problems.accept(
          "option 'tableName' needs 'catalog.uri'. Set it beside that or, for all sinks, with"
              + " pipeline.defaults(\"delta\", ...).");
    }
    for (ConfigOption<String> address : List.of(CATALOG_URI, OAUTH_URI)) {
      if (options.find(address).filter(uri -> !uri.matches("(?i)https?://[^\\s@]+")).isPresent()) {
        problems.accept(
            "option '"
                + address.key()
                + "' must be an https:// or http:// address, with no credentials in it.");
      }
    }
    long oauth =
        Stream.of(OAUTH_URI, OAUTH_CLIENT_ID, OAUTH_CLIENT_SECRET).filter(options::has).count();
    if (oauth > 0 && (oauth < 3 || options.has(CATALOG_TOKEN))) {
      problems.accept(
          "sign in with either 'catalog.token' or all of 'catalog.oauth.uri',"
              + " 'catalog.oauth.clientId' and 'catalog.oauth.clientSecret'.");
    }
    // The HTTP client would quote a header that it cannot send.
    if (options.find(CATALOG_TOKEN).filter(token -> !token.matches("\\p{Graph}+")).isPresent()) {
      problems.accept(
          "option 'catalog.token' holds a space, a line break or another character that no token"
              + " has.");
    }
    options.find(TABLE_NAME).ifPresent(TableName::parse);
  }

  /**
   * Prepares to find the table.
   *
   * @param externalLocation where a catalog's table is to be created, unless it is to be managed
   * @param writes whether to ask the catalog for credentials that can write
   */
  public static TableLocator open(
      SinkOptions options,
      ReadableConfig flinkSettings,
      Optional<String> externalLocation,
      boolean writes)
      throws IOException {
    Function<Map<String, String>, org.apache.hadoop.conf.Configuration> hadoop =
        vended -> {
          Map<String, String> overrides = new HashMap<>(options.under(FILE_SYSTEM));
          overrides.putAll(vended);
          return HadoopSettings.load(flinkSettings.toMap(), overrides);
        };
    return Failures.explained(() ->
        options.has(PATH)
            ? new PathLocator(
                options.get(PATH), TableStore.open(options.get(PATH), () -> hadoop.apply(Map.of())))
            : new CatalogLocator(
                new CatalogClient(
                    TableName.parse(options.get(TABLE_NAME)),
                    options.get(CATALOG_URI).replaceFirst("(/api/2\\.1/unity-catalog)?/*$", ""),
                    signIn(options),
                    options.get(CATALOG_TIMEOUT),
                    hadoop),
                externalLocation,
                writes));
  }

  private static Map<String, String> signIn(SinkOptions options) {
    if (options.has(OAUTH_URI)) {
      return Map.of(
          "type", "oauth",
          "oauth.uri", options.get(OAUTH_URI),
          "oauth.clientId", options.get(OAUTH_CLIENT_ID),
          "oauth.clientSecret", options.get(OAUTH_CLIENT_SECRET));
    }
    // The client insists on a token, which a server without authorization ignores.
    return Map.of("type", "static", "token", options.find(CATALOG_TOKEN).orElse("none"));
  }
}
