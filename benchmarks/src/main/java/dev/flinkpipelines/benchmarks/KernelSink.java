package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import io.delta.kernel.DataWriteContext;
import io.delta.kernel.Operation;
import io.delta.kernel.TableManager;
import io.delta.kernel.Transaction;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.expressions.Column;
import io.delta.kernel.expressions.Literal;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.transaction.CreateTableTransactionBuilder;
import io.delta.kernel.transaction.DataLayoutSpec;
import io.delta.kernel.utils.CloseableIterable;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.DataFileStatus;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Delta Kernel's default Parquet writer in a plain Flink sink, which is the path that delta-flink
 * takes: buffer rows by partition, show them to Kernel as column vectors, commit at each
 * checkpoint.
 */
record KernelSink(String table, RowType type, int partitionColumn) implements Sink<RowData> {
  private static final int BUFFERED_ROWS = 500_000;

  static KernelSink create(String table, RowType type, Optional<String> partitionBy) {
    Engine engine = engine();
    CreateTableTransactionBuilder create =
        TableManager.buildCreateTableTransaction(table, DeltaTypes.schemaOf(type), "benchmark");
    partitionBy.ifPresent(column ->
        create.withDataLayoutSpec(DataLayoutSpec.partitioned(List.of(new Column(column)))));
    create.build(engine).commit(engine, CloseableIterable.emptyIterable());
    return new KernelSink(table, type, partitionBy.map(type::getFieldIndex).orElse(-1));
  }

  private static Engine engine() {
    return DefaultEngine.create(new org.apache.hadoop.conf.Configuration());
  }

  @Override
  public SinkWriter<RowData> createWriter(WriterInitContext task) {
    return new SinkWriter<>() {
      private final Engine engine = engine();
      private final Map<Integer, List<RowData>> buffered = new HashMap<>();
      private final List<Row> actions = new ArrayList<>();
      private Transaction transaction = begin();
      private int rows;

      private Transaction begin() {
        return TableManager.loadSnapshot(table)
            .build(engine)
            .buildUpdateTableTransaction("benchmark", Operation.STREAMING_UPDATE)
            .build(engine);
      }

      @Override
      public void write(RowData row, Context context) throws IOException {
        buffered
            .computeIfAbsent(
                partitionColumn < 0 ? 0 : row.getInt(partitionColumn), _ -> new ArrayList<>())
            .add(row);
        if (++rows == BUFFERED_ROWS) {
          writeFiles();
        }
      }

      private void writeFiles() throws IOException {
        Row state = transaction.getTransactionState(engine);
        for (Map.Entry<Integer, List<RowData>> partition : buffered.entrySet()) {
          Map<String, Literal> values =
              partitionColumn < 0
                  ? Map.of()
                  : Map.of(
                      type.getFieldNames().get(partitionColumn), Literal.ofInt(partition.getKey()));
          CloseableIterator<FilteredColumnarBatch> batch =
              Utils.singletonCloseableIterator(
                  new FilteredColumnarBatch(
                      RowVector.batch(partition.getValue(), transaction.getSchema(engine)),
                      Optional.empty()));
          DataWriteContext target = Transaction.getWriteContext(engine, state, values);
          CloseableIterator<DataFileStatus> files =
              engine
                  .getParquetHandler()
                  .writeParquetFiles(
                      target.getTargetDirectory(),
                      Transaction.transformLogicalData(engine, state, batch, values),
                      target.getStatisticsColumns());
          actions.addAll(
              Transaction.generateAppendActions(engine, state, files, target).toInMemoryList());
        }
        buffered.clear();
        rows = 0;
      }

      @Override
      public void flush(boolean endOfInput) throws IOException {
        writeFiles();
        if (!actions.isEmpty()) {
          transaction.commit(
              engine,
              CloseableIterable.inMemoryIterable(Utils.toCloseableIterator(actions.iterator())));
          actions.clear();
          transaction = begin();
        }
      }

      @Override
      public void close() {}
    };
  }
}
