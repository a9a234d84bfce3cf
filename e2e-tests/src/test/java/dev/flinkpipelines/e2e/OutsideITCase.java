package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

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
  void theStarterIsTestedAndSubmittedWithTheInstalledArtifactsAlone() throws Exception {
    Path clone = folder.resolve("clone");
    Programs.run("git", "clone", "--quiet", Rig.PROJECT.toString(), clone.toString());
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
    try (var cluster =
        new FlinkCluster(folder.resolve("cluster"), FlinkCluster.mavenJars(), Map.of())) {
      cluster.startSession().flink(List.of("run", jar, folder.toString()));
    }
    assertThat(new Table(folder + "/squares").numbers())
        .isEqualTo(LongStream.rangeClosed(1, 1000).map(root -> root * root).boxed().toList());
  }
}
