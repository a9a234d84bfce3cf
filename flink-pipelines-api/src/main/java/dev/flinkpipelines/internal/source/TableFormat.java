package dev.flinkpipelines.internal.source;

import dev.flinkpipelines.failure.PipelineException;
import java.util.Map;
import java.util.ServiceLoader;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.table.types.logical.RowType;

/** How {@code flink-sink-delta} lends the DSL what it needs to read the pipeline's own tables. */
public interface TableFormat {
  /** The sink format that writes them. */
  String NAME = "delta";

  // The keys of those options of that format which planning reads or sets.
  String PATH = "path";
  String TABLE_NAME = "tableName";
  String KEYS = "keys";
  String SEQUENCE_BY = "sequenceBy";
  String PARTITION_BY = "partitionBy";
  String MERGE_SCHEMA = "mergeSchema";

  /** The one option of a table that is its readers' and not its writers'. */
  String SKIP_CHANGES = "skipChangeCommits";

  /** Returns the columns as they come back from a table that they were written to. */
  RowType stored(RowType written);

  /**
   * Checks what can be told of a reader before its table exists.
   *
   * @throws PipelineException if the options are wrong, or the type does not fit the columns
   */
  void check(
      Map<String, String> tableOptions,
      TypeInformation<?> type,
      RowType columns,
      boolean isChangeFeed);

  <T> Source<T, ?, ?> read(
      Map<String, String> tableOptions, TypeInformation<T> type, TableFeed feed);

  static TableFormat load() {
    return ServiceLoader.load(TableFormat.class)
        .findFirst()
        .orElseThrow(() ->
            new PipelineException(
                "tables need dev.flinkpipelines:flink-sink-delta on the class path. Add it, and"
                    + " merge META-INF/services when you shade the JAR."));
  }
}
