package dev.flinkpipelines.delta.internal.table.catalog;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.failure.PipelineException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TableNameTest {
  @Test
  void backticksCaseAndSpacesAroundPartsMakeNoDifference() {
    assertThat(TableName.parse(" `My-Catalog` . Air.`flights` "))
        .isEqualTo(new TableName("my-catalog", "air", "flights"));
  }

  @Test
  void anyTextParsesToPlainPartsOrIsRefused() {
    var random = new Random(1);
    List<String> pieces = List.of("a", "b", ".", ".", "`", " ", "/", "\n", "é", "%");
    int parsed = 0;
    for (int i = 0; i < 50_000; i++) {
      String text =
          random.ints(random.nextInt(9), 0, pieces.size()).mapToObj(pieces::get).collect(joining());
      try {
        assertThat(TableName.parse(text).toString()).matches("[abé%]+\\.[abé%]+\\.[abé%]+");
        parsed++;
      } catch (PipelineException e) {
        assertThat(e).hasMessageContaining("catalog.schema.table");
      }
    }
    assertThat(parsed).isPositive();
  }
}
