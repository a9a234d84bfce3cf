package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Does what the README tells a new user to do, starting with an empty local Maven repository. */
@Tag("interop")
class OutsideITCase {
  @TempDir Path folder;

  private String maven(Path project, String... arguments) throws Exception {
    return Programs.run(
        Stream.concat(
                Stream.of(
                    "mvn",
                    "--batch-mode",
                    "--no-transfer-progress",
                    "-Dmaven.repo.local=" + folder.resolve("repository"),
                    // Other projects' artifacts are only read from there, which spares their
                    // download.
                    "-Dmaven.repo.local.tail=" + System.getProperty("localRepository"),
                    "--file",
                    project.toString()),
                Stream.of(arguments))
            .toArray(String[]::new));
  }

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void theStarterAndTheRecipesAreTestedAndSubmittedWithTheInstalledArtifactsAlone()
      throws Exception {
    Path clone = folder.resolve("clone");
    Programs.run("git", "clone", "--quiet", Rig.PROJECT.toUri().toString(), clone.toString());
    maven(
        clone,
        "install",
        "-Dquick",
        "-Dmaven.test.skip",
        "-Prelease",
        "-pl",
        "flink-pipelines-bom,flink-pipelines-sql/bundle",
        "-am");
    Path project = Files.move(clone.resolve("examples/starter"), folder.resolve("my-pipeline"));
    FileUtils.deleteDirectory(clone.toFile());

    assertThat(maven(project, "package"))
        .contains("Tests run: 1, Failures: 0")
        .doesNotContain("WARNING: ", "\tat ");
    String jar = project.resolve("target/job.jar").toString();
    try (var contents = new JarFile(jar)) {
      assertThat(contents.stream().map(JarEntry::getName))
          .noneMatch(name -> name.matches("org/apache/(flink|kafka|log4j|logging)/.*|ch/qos/.*"));
    }
    Path inbox = Files.createDirectory(folder.resolve("inbox"));
    Files.writeString(inbox.resolve("orders.csv"), "1,Ann,5\n2,Ann,2\n");
    try (var cluster =
        new FlinkCluster(folder.resolve("cluster"), FlinkCluster.mavenJars(), Map.of())) {
      cluster.startSession().flink(List.of("run", jar, folder.toString()));

      addRecipes(project);
      assertThat(maven(project, "package")).contains("Tests run: 2, Failures: 0");
      cluster.flink(
          List.of("run", "-c", "example.NightlyLoad", jar, inbox.toString(), folder + "/lake"));
    }
    assertThat(new Table(folder + "/lake/tables/totals").lines()).containsExactly("[Ann, 7]");
    assertThat(new Table(folder + "/squares").numbers())
        .isEqualTo(LongStream.rangeClosed(1, 1000).map(root -> root * root).boxed().toList());
  }

  /** Pastes the manual's files and dependencies into a project. */
  private static void addRecipes(Path project) throws IOException {
    for (Map.Entry<String, String> file : Recipes.inTheManual().entrySet()) {
      Files.writeString(
          project.resolve("src", Recipes.sourceSetOf(file.getKey()), "java/example", file.getKey()),
          "package example;\n" + file.getValue());
    }
    String dependencies =
        Files.readString(Rig.PROJECT.resolve("docs/recipes.md"))
            .replaceFirst("(?s).*?```xml\n(.*?)```.*", "$1");
    Path pom = project.resolve("pom.xml");
    Files.writeString(
        pom,
        Files.readString(pom)
            .replace("\n  <dependencies>\n", "\n  <dependencies>\n" + dependencies));
  }
}
