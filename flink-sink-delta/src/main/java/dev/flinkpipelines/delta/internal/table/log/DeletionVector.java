package dev.flinkpipelines.delta.internal.table.log;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import io.delta.kernel.engine.Engine;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Where a file's deleted rows are listed, with the names that the log uses. */
public record DeletionVector(
    String storageType,
    String pathOrInlineDv,
    @Nullable Integer offset,
    int sizeInBytes,
    long cardinality) {
  static Optional<DeletionVector> of(JsonNode action) {
    JsonNode vector = action.path("deletionVector");
    return vector.isObject()
        ? Optional.of(
            new DeletionVector(
                vector.path("storageType").asText(),
                vector.path("pathOrInlineDv").asText(),
                vector.hasNonNull("offset") ? vector.get("offset").asInt() : null,
                vector.path("sizeInBytes").asInt(),
                vector.path("cardinality").asLong()))
        : Optional.empty();
  }

  /** Returns the indexes of the rows. */
  public RoaringBitmap load(Engine engine, String table) {
    return KernelInternals.deletedRows(
        engine,
        table,
        storageType,
        pathOrInlineDv,
        Optional.ofNullable(offset),
        sizeInBytes,
        cardinality);
  }
}
