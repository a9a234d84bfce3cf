package dev.flinkpipelines.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.testing.local.ChildJvm;
import dev.flinkpipelines.testing.local.DeltaReader;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.unitycatalog.UCCatalogManagedClient;
import io.delta.kernel.unitycatalog.UCTableIdentifier;
import io.delta.storage.commit.TableIdentifier;
import io.delta.storage.commit.uccommitcoordinator.UCDeltaModels;
import io.delta.storage.commit.uccommitcoordinator.UCDeltaTokenBasedRestClient;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.Signature;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;

/** The open-source Unity Catalog server with authorization on, and the schema {@code main.air}. */
final class Catalog implements AutoCloseable {
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  final Path folder;
  private final int port = Broker.port();
  private ChildJvm server;

  /** Where the server itself looks for published commits. */
  private final String awsEndpoint;

  Catalog(Path folder) throws Exception {
    this(folder, "http://127.0.0.1:1", List.of());
  }

  /** Keeps managed tables on MinIO, and vends the credentials in the file {@code credentials}. */
  static Catalog onMinio(Path folder, Minio minio) throws Exception {
    Files.write(folder.resolve("credentials"), minio.temporaryCredentials());
    return new Catalog(
        folder,
        minio.endpoint(),
        List.of(
            "storage-root.tables=s3://lake/managed",
            "s3.bucketPath.0=s3://lake",
            "s3.region.0=us-east-1",
            "s3.awsRoleArn.0=unused",
            "s3.credentialGenerator.0=dev.flinkpipelines.testing.catalog.ShortLivedCredentials"));
  }

  private Catalog(Path folder, String awsEndpoint, List<String> moreProperties) throws Exception {
    this.folder = folder;
    this.awsEndpoint = awsEndpoint;
    Path settings = Files.createDirectories(folder.resolve("etc/conf"));
    Files.write(
        settings.resolve("server.properties"),
        Stream.concat(
                Stream.of(
                    "server.env=dev",
                    "server.authorization=enable",
                    "server.allowed-issuers=http://127.0.0.1",
                    "server.audiences=test",
                    "aws.accessKey=none",
                    "aws.secretKey=none",
                    "aws.region=us-east-1",
                    "storage-root.tables=" + folder.resolve("managed").toUri()),
                moreProperties.stream())
            .toList());
    // On disk and written at once, so that the catalog survives being killed.
    Files.write(
        settings.resolve("hibernate.properties"),
        List.of(
            "hibernate.connection.driver_class=org.h2.Driver",
            "hibernate.connection.url=jdbc:h2:file:./etc/db/h2db;DB_CLOSE_DELAY=-1;WRITE_DELAY=0",
            "hibernate.hbm2ddl.auto=update"));
    start();
    call("POST", "2.1/unity-catalog/catalogs", "{\"name\":\"main\"}");
    call("POST", "2.1/unity-catalog/schemas", "{\"name\":\"air\",\"catalog_name\":\"main\"}");
  }

  void start() throws IOException {
    server =
        new ChildJvm(
            Rig.PROJECT.resolve("e2e-tests/fixtures/unity-catalog"),
            folder,
            List.of(
                "-Xmx512m",
                "-Daws.endpointUrl=" + awsEndpoint,
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "dev.flinkpipelines.testing.catalog.CatalogServer",
                Integer.toString(port)));
  }

  String uri() {
    return "http://127.0.0.1:" + port;
  }

  String adminToken() throws IOException {
    return Files.readString(folder.resolve("admin-token")).strip();
  }

  DeltaSink sink(String table) throws IOException {
    return DeltaSink.table(table).catalog(uri()).token(adminToken());
  }

  /** Creates a user, and signs a token for them with the key that this server was started with. */
  String addUser(String email) throws Exception {
    call(
        "POST",
        "1.0/unity-control/scim2/Users",
        "{\"displayName\":\"user\",\"emails\":[{\"value\":\"" + email + "\",\"primary\":true}]}");
    String[] admin = adminToken().split("\\.", -1);
    var claims = (ObjectNode) Table.JSON.readTree(Base64.getUrlDecoder().decode(admin[1]));
    String signed =
        admin[0]
            + "."
            + Base64.getUrlEncoder()
                .withoutPadding()
                .encodeToString(claims.put("sub", email).toString().getBytes(UTF_8));
    Signature signature = Signature.getInstance("SHA512withRSA");
    signature.initSign(
        KeyFactory.getInstance("RSA")
            .generatePrivate(
                new PKCS8EncodedKeySpec(
                    Files.readAllBytes(folder.resolve("etc/conf/private_key.der")))));
    signature.update(signed.getBytes(UTF_8));
    return signed + "." + Base64.getUrlEncoder().withoutPadding().encodeToString(signature.sign());
  }

  void grant(String email, String kind, String name, String privilege) throws Exception {
    call(
        "PATCH",
        "2.1/unity-catalog/permissions/" + kind + "/" + name,
        "{\"changes\":[{\"principal\":\""
            + email
            + "\",\"add\":[\""
            + privilege
            + "\"],\"remove\":[]}]}");
  }

  JsonNode describe(String table) throws Exception {
    return call("GET", "2.1/unity-catalog/tables/main.air." + table, "");
  }

  /** Reads the column {@code value} of a catalog-managed table, sorted. */
  List<Long> numbers(String table) throws Exception {
    return numbers(table, Map.of());
  }

  List<Long> numbers(String table, Map<String, String> storage) throws Exception {
    var hadoop = new Configuration();
    storage.forEach(hadoop::set);
    try (var client =
        new UCDeltaTokenBasedRestClient(
            Map.of("uri", uri(), "token", adminToken()), Configuration::new)) {
      UCDeltaModels.TableInfo info =
          client.loadTable(new TableIdentifier(new String[] {"main", "air"}, table));
      Engine engine = DefaultEngine.create(hadoop);
      List<Long> numbers = new ArrayList<>();
      DeltaReader.read(
          engine,
          new UCCatalogManagedClient(client)
              .loadSnapshot(
                  engine,
                  info.getTableId().toString(),
                  info.getLocation(),
                  new UCTableIdentifier("main", "air", table),
                  Optional.empty(),
                  Optional.empty()),
          row -> numbers.add((Long) row.get("value")));
      return numbers.stream().sorted().toList();
    }
  }

  JsonNode call(String method, String path, String body) throws Exception {
    HttpResponse<String> response =
        HTTP.send(
            HttpRequest.newBuilder(URI.create(uri() + "/api/" + path))
                .version(HttpClient.Version.HTTP_1_1)
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .header("Content-Type", "application/json")
                .header("Authorization", "Bearer " + adminToken())
                .build(),
            HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isBetween(200, 299);
    return response.body().startsWith("{")
        ? Table.JSON.readTree(response.body())
        : Table.JSON.missingNode();
  }

  /** Kills the server. */
  @Override
  public void close() {
    server.close();
  }
}
