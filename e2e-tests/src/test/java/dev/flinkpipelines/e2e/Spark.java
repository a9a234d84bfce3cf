package dev.flinkpipelines.e2e;

import dev.flinkpipelines.examples.local.ChildJvm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One Spark session with Delta Lake for all tests, in a JVM of its own. */
final class Spark {
  private static ChildJvm shell;

  private Spark() {}

  /** Returns a statement's rows as {@code to_json} gives them. */
  static synchronized List<String> sql(String statement) throws IOException {
    if (shell == null) {
      shell = ChildJvm.spark(Rig.PROJECT, "SparkShell");
    }
    return shell.ask(statement);
  }

  static String name(Table table) {
    return "delta.`" + table.path() + "`";
  }

  /** Returns the first column, which must be a whole number. */
  static List<Long> numbers(String query) throws IOException {
    List<Long> numbers = new ArrayList<>();
    for (String row : sql(query)) {
      numbers.add(Table.JSON.readTree(row).elements().next().asLong());
    }
    return numbers.stream().sorted().toList();
  }
}
