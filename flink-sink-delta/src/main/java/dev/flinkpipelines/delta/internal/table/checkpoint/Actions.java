package dev.flinkpipelines.delta.internal.table.checkpoint;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;

/** Takes a log's actions one by one. */
public interface Actions {
  /** Keeps the digits of a decimal, as statistics need. */
  ObjectMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  /** Takes an action of a kind such as {@code add}. It is the taker's to keep. */
  void accept(String kind, ObjectNode action) throws IOException;

  /** Returns the statistics of an {@code add}, which are empty if it has none that can be read. */
  static ObjectNode statistics(ObjectNode add) {
    try {
      return JSON.readTree(add.path("stats").asText("")) instanceof ObjectNode statistics
          ? statistics
          : JSON.createObjectNode();
    } catch (JacksonException unreadable) {
      return JSON.createObjectNode();
    }
  }
}
