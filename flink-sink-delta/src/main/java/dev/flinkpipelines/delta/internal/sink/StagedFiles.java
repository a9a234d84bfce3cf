package dev.flinkpipelines.delta.internal.sink;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.flinkpipelines.delta.internal.sink.rewrite.Keys;
import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/**
 * The files that one writer closed for one checkpoint, and the table that they were written for.
 *
 * @param columns the flow's columns; the files hold nulls in the table's others
 * @param lackingFields the paths of the fields that the flow's structs lack, which are null too
 * @param keys how to merge the files, or null to append them
 * @param lookups the files that say where all their keys are in the table, or none
 */
record StagedFiles(
    String tableId,
    TableLayout layout,
    List<String> columns,
    List<List<String>> lackingFields,
    @Nullable Keys keys,
    List<DataFile> files,
    List<String> lookups) {
  StagedFiles withoutFiles() {
    return new StagedFiles(tableId, layout, columns, lackingFields, keys, List.of(), List.of());
  }

  /**
   * Version 3 is the JSON of {@link Stored}, so the names of its components are part of it. Version
   * 2 has no kind of keys and no lookups, and version 1 no {@code lackingFields} either.
   */
  static final class Serializer implements SimpleVersionedSerializer<StagedFiles> {
    private static final ObjectMapper JSON = new ObjectMapper();

    private record Stored(
        String tableId,
        String schema,
        List<String> partitionColumns,
        Map<String, String> properties,
        Set<String> features,
        List<String> columns,
        @Nullable List<List<String>> lackingFields,
        @Nullable Keys keys,
        List<DataFile> files,
        @Nullable List<String> lookups) {}

    @Override
    public int getVersion() {
      return 3;
    }

    @Override
    public byte[] serialize(StagedFiles staged) throws IOException {
      TableLayout layout = staged.layout();
      return JSON.writeValueAsBytes(
          new Stored(
              staged.tableId(),
              layout.schema().toJson(),
              layout.partitionColumns(),
              layout.properties(),
              layout.features(),
              staged.columns(),
              staged.lackingFields(),
              staged.keys(),
              staged.files(),
              staged.lookups()));
    }

    @Override
    public StagedFiles deserialize(int version, byte[] bytes) throws IOException {
      Stored stored = JSON.readValue(bytes, Stored.class);
      return new StagedFiles(
          stored.tableId(),
          new TableLayout(
              KernelInternals.parseSchema(stored.schema()),
              stored.partitionColumns(),
              stored.properties(),
              stored.features()),
          stored.columns(),
          Objects.requireNonNullElse(stored.lackingFields(), List.of()),
          stored.keys(),
          stored.files(),
          Objects.requireNonNullElse(stored.lookups(), List.of()));
    }
  }
}
