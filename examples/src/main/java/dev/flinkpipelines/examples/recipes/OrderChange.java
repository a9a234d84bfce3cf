package dev.flinkpipelines.examples.recipes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.jspecify.annotations.Nullable;

/**
 * What Debezium reports of one order.
 *
 * @param op {@code r} in the first snapshot, {@code c}, {@code u} or {@code d} for a row's change,
 *     and {@code t} for a truncate
 * @param lsn the place in PostgreSQL's log
 */
public record OrderChange(
    @Nullable Long id, @Nullable String customer, @Nullable Long amount, String op, long lsn) {
  /** Reads Debezium's JSON without schemas. */
  public static final class FromDebezium extends AbstractDeserializationSchema<OrderChange> {
    private static final long serialVersionUID = 1L;
    private static final ObjectMapper JSON = new ObjectMapper();

    @Override
    public @Nullable OrderChange deserialize(byte @Nullable [] message) throws IOException {
      // A delete is followed by a null, for Kafka's compaction.
      if (message == null) {
        return null;
      }
      JsonNode event = JSON.readTree(message);
      String op = event.required("op").asText();
      JsonNode row = event.path(op.equals("d") ? "before" : "after");
      return new OrderChange(
          JSON.treeToValue(row.get("id"), Long.class),
          JSON.treeToValue(row.get("customer"), String.class),
          JSON.treeToValue(row.get("amount"), Long.class),
          op,
          // A transaction that is open during the snapshot has earlier places, and must still win.
          op.equals("r") ? 0 : event.requiredAt("/source/lsn").asLong());
    }
  }
}
