package dev.flinkpipelines.e2e;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.regex.Pattern;

/** The files that the manual's recipes show. */
final class Recipes {
  private Recipes() {}

  /** Returns their code by their names. It lacks only the line of the package. */
  static Map<String, String> inTheManual() throws IOException {
    return Pattern.compile(
            "(?s)```java\n(.*?(?m:^(?:public )?(?:final )?(?:class|record)) (\\w+)[ (].*?)```")
        .matcher(Files.readString(Rig.PROJECT.resolve("docs/recipes.md")))
        .results()
        .collect(toMap(match -> match.group(2) + ".java", match -> match.group(1)));
  }

  static String sourceSetOf(String file) {
    return file.endsWith("Test.java") ? "test" : "main";
  }
}
