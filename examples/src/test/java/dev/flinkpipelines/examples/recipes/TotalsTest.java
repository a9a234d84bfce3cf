package dev.flinkpipelines.examples.recipes;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.flinkpipelines.testkit.MemorySink;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TotalsTest {
  @TempDir Path folder;

  @Test
  void theCrmEndsOnTheTotalsOfAllNights() throws Exception {
    Path inbox = Files.createDirectory(folder.resolve("inbox"));
    Files.writeString(inbox.resolve("monday.csv"), "1,Ann,5\n2,Bob,3\n");
    NightlyLoad.main(new String[] {inbox.toString(), folder + "/lake"});
    Files.writeString(inbox.resolve("tuesday.csv"), "3,Ann,2\n");
    NightlyLoad.main(new String[] {inbox.toString(), folder + "/lake"});

    try (var crm = MemorySink.<Row>replacing("crm")) {
      String totals = folder + "/lake/tables/totals";
      TotalsToPostgres.main(new String[] {totals, "no database", folder + "/export"});

      assertEquals(
          List.of("Ann 7", "Bob 3"),
          crm.rows().stream()
              .map(row -> row.getField("customer") + " " + row.getField("total"))
              .sorted()
              .toList());
    }
  }
}
