package dev.flinkpipelines.delta.internal.table.log;

import io.delta.kernel.Snapshot;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What a commit says of itself beyond what Kernel writes, as {@code DESCRIBE HISTORY} shows it.
 *
 * @param author the names of the pipeline and the flow, by their keys among the operation's
 *     parameters
 */
public record CommitInfo(Optional<String> userMetadata, Map<String, String> author) {
  public CommitInfo by(String pipeline, String flow) {
    return new CommitInfo(userMetadata, Map.of("pipeline", pipeline, "flow", flow));
  }

  /** Returns the fields of a commit on top of a version. */
  Map<String, Object> fields(
      Snapshot base, Map<String, String> parameters, Map<String, Long> metrics) {
    Map<String, Object> fields = new HashMap<>();
    userMetadata.ifPresent(text -> fields.put("userMetadata", text));
    Map<String, String> allParameters = new TreeMap<>(parameters);
    allParameters.putAll(author);
    fields.put("operationParameters", allParameters);
    fields.put("readVersion", base.getVersion());
    Map<String, String> asText = new TreeMap<>();
    metrics.forEach((name, count) -> asText.put(name, count.toString()));
    fields.put("operationMetrics", asText);
    if (Boolean.parseBoolean(base.getTableProperties().get(TableProperties.ROW_TRACKING))) {
      fields.put("tags", Map.of("delta.rowTracking.preserved", "true"));
    }
    return fields;
  }
}
