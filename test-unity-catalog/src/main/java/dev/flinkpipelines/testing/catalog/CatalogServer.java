package dev.flinkpipelines.testing.catalog;

import com.linecorp.armeria.common.SessionProtocol;
import com.linecorp.armeria.server.Server;
import com.linecorp.armeria.server.ServerConfig;
import com.linecorp.armeria.server.ServerPort;
import io.unitycatalog.server.UnityCatalogServer;
import io.unitycatalog.server.migrate.SchemaMigrator;
import io.unitycatalog.server.security.SecurityContext;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.Reader;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;

/**
 * Serves on the given loopback port, from {@code etc/conf} in the working folder, until its input
 * closes. An administrator's token goes to the file {@code admin-token}.
 */
public final class CatalogServer {
  private CatalogServer() {}

  public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
    // Nobody reads the output after "ready", so the server's log would fill the pipe.
    PrintStream out = System.out;
    System.setOut(System.err);
    var database = new Properties();
    try (Reader in = Files.newBufferedReader(Path.of("etc/conf/hibernate.properties"))) {
      database.load(in);
    }
    try (SchemaMigrator schema = SchemaMigrator.fromHibernateProperties(database)) {
      schema.upgradeSchema();
    }
    int port = Integer.parseInt(arguments[0]);
    UnityCatalogServer catalog = UnityCatalogServer.builder().port(port).build();
    bindToLoopback(catalog, port);
    var security = (SecurityContext) field(catalog, "securityContext").get(catalog);
    Files.writeString(Path.of("admin-token"), security.createServiceToken());
    catalog.start();
    out.println("ready");
    System.in.transferTo(OutputStream.nullOutputStream());
    Runtime.getRuntime().halt(0);
  }

  /** The server would listen on every interface, and has no setting for that. */
  private static void bindToLoopback(UnityCatalogServer catalog, int port)
      throws ReflectiveOperationException {
    ServerConfig current = ((Server) field(catalog, "server").get(catalog)).config();
    Object settings = field(current, "delegate").get(current);
    List<ServerPort> ports =
        List.of(
            new ServerPort(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), port),
                SessionProtocol.HTTP));
    field(settings, "ports").set(settings, ports);
    if (!current.ports().equals(ports)) {
      throw new IllegalStateException("The server would listen on " + current.ports());
    }
  }

  private static Field field(Object owner, String name) throws NoSuchFieldException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
