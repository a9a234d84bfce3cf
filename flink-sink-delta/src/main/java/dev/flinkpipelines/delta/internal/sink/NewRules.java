package dev.flinkpipelines.delta.internal.sink;

import dev.flinkpipelines.delta.internal.sink.rewrite.Keys;
import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.Compatibility;
import dev.flinkpipelines.delta.internal.table.schema.RowRules;
import dev.flinkpipelines.delta.internal.table.schema.Rule;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.schema.Unfilled;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.wording.Sentences;
import java.io.IOException;

/**
 * Checks pending files against the rules that another writer has given the table since their writer
 * looked.
 */
final class NewRules {
  private NewRules() {}

  /**
   * Reads the files if there are such rules.
   *
   * @throws PipelineException if a row breaks one
   */
  static void require(StagedFiles staged, String table, TableLayout layout, TableStore store)
      throws IOException {
    if (Rule.of(staged.layout()).containsAll(Rule.of(layout))) {
      return;
    }
    try {
      var reader = new FileReader(table, store, layout, layout.schema().fields());
      var rules = new RowRules(layout, reader.type());
      if (staged.keys() != null) {
        rules.requireIndependentOf(
            Unfilled.names(
                Unfilled.find(layout, staged.layout(), staged.columns(), staged.lackingFields()),
                layout));
      }
      for (DataFile file : staged.files()) {
        if (!file.path().startsWith(Keys.DELETES)) {
          reader.read(TableFile.of(file), (row, _) -> rules.apply(row));
        }
      }
    } catch (PipelineException e) {
      throw Compatibility.changed(Sentences.clauseOf(e));
    }
  }
}
