package dev.flinkpipelines.delta.internal.table.schema;

import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.VoidType;
import java.util.Map;
import java.util.Optional;

/** What a table can ask of its writers that this sink does not do. */
public final class UnsupportedFeatures {

  private UnsupportedFeatures() {}

  /** Refuses a table that asks for such a thing. */
  public static void require(TableLayout table) {
    unsupportedExport(table.properties())
        .ifPresent(problem -> {
          throw new PipelineException("the table has " + problem);
        });
    for (StructField column : table.schema().fields()) {
      if (column.getMetadata().contains("delta.identity.start")) {
        throw new PipelineException(
            "the table has the identity column '%s', whose values this sink cannot assign. Write to a staging table."
                .formatted(column.getName()));
      } else if (holdsVoid(column.getDataType())) {
        throw new PipelineException(
            "column '%s' is or holds VOID, and Delta Kernel writes no table with that type. Drop the column, or give it a type."
                .formatted(column.getName()));
      }
    }
  }

  /** Names a property under which each writer must also write metadata for other readers. */
  public static Optional<String> unsupportedExport(Map<String, String> properties) {
    String uniForm = "delta.universalFormat.enabledFormats";
    String manifests = "delta.compatibility.symlinkFormatManifest.enabled";
    String problem =
        "%s (%s), whose readers would not see the rows of this sink. Unset that property, or write"
            + " to a staging table.";
    if (!properties.getOrDefault(uniForm, "").isBlank()) {
      return Optional.of(problem.formatted("UniForm", uniForm));
    }
    return Boolean.parseBoolean(properties.get(manifests))
        ? Optional.of(problem.formatted("automatic manifests", manifests))
        : Optional.empty();
  }

  private static boolean holdsVoid(DataType type) {
    return switch (type) {
      case StructType struct ->
          struct.fields().stream().anyMatch(field -> holdsVoid(field.getDataType()));
      case ArrayType array -> holdsVoid(array.getElementType());
      case MapType map -> holdsVoid(map.getKeyType()) || holdsVoid(map.getValueType());
      default -> type instanceof VoidType;
    };
  }
}
