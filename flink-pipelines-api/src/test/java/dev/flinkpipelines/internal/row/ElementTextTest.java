package dev.flinkpipelines.internal.row;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.module.ModuleFinder;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ElementTextTest {
  private static final class Login {
    @SuppressWarnings("unused")
    private final String user = "ann";

    private final transient String password = "SECRET";

    @Override
    public String toString() {
      return password;
    }
  }

  @Test
  void aClassOfTheUsersOwnModuleShowsOnlyItsColumns(@TempDir Path folder) throws Exception {
    Path module =
        Files.writeString(folder.resolve("module-info.java"), "open module shop { exports shop; }");
    Path source =
        Files.writeString(
            folder.resolve("Login.java"),
            "package shop; public class Login { String user = \"ann\"; transient String password ="
                + " \"SECRET\"; public String toString() { return password; } }");
    Path classes = folder.resolve("classes");
    assertThat(
            ToolProvider.findFirst("javac")
                .orElseThrow()
                .run(
                    System.out,
                    System.err,
                    "-d",
                    classes.toString(),
                    module.toString(),
                    source.toString()))
        .isZero();
    ModuleLayer boot = ModuleLayer.boot();
    ModuleLayer layer =
        boot.defineModulesWithOneLoader(
            boot.configuration()
                .resolve(ModuleFinder.of(classes), ModuleFinder.of(), Set.of("shop")),
            null);

    Object login = layer.findLoader("shop").loadClass("shop.Login").getConstructor().newInstance();

    assertThat(ElementText.of(login)).isEqualTo("Login[user=ann]");
  }

  @Test
  void aHolderOfTheJdkDoesNotPrintWhatItHoldsButSingleValuesShow() {
    assertThat(
            ElementText.of(
                List.of(
                    new AtomicReference<>(new Login()),
                    new Login(),
                    1.5,
                    Duration.ofSeconds(2),
                    URI.create("a:b"))))
        .isEqualTo(
            "[java.util.concurrent.atomic.AtomicReference, Login[user=ann], 1.5, PT2S, a:b]");
  }

  @Test
  void objectsThatAllKnowEachOtherPrintInBoundedSpace() {
    record User(List<Object> friends) {}
    List<User> users = Stream.generate(() -> new User(new ArrayList<>())).limit(10).toList();
    users.forEach(user -> user.friends().addAll(users));
    assertThat(ElementText.of(users.getFirst()).length()).isLessThan(1_000_000);
  }
}
