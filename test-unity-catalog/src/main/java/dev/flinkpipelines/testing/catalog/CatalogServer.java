package dev.flinkpipelines.testing.catalog;

import io.unitycatalog.server.UnityCatalogServer;
import java.io.IOException;
import java.io.OutputStream;

/**
 * Serves on the given loopback port, from {@code etc/conf} in the working folder, until its input
 * closes.
 */
public final class CatalogServer {
  private CatalogServer() {}

  public static void main(String[] arguments) throws IOException {
    UnityCatalogServer.builder().port(Integer.parseInt(arguments[0])).build().start();
    System.out.println("ready");
    System.in.transferTo(OutputStream.nullOutputStream());
    Runtime.getRuntime().halt(0);
  }
}
