package dev.flinkpipelines.internal.events;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A small JSON object of texts, whole numbers, arrays and objects, in version 1 of the event log.
 */
record Note(Map<String, ?> fields) {
  private static final JsonFactory JSON = new JsonFactory();
  private static final long VERSION = 1;

  byte[] encode() throws IOException {
    var bytes = new ByteArrayOutputStream();
    Map<String, Object> versioned = new TreeMap<>(fields);
    versioned.put("version", VERSION);
    try (JsonGenerator out = JSON.createGenerator(bytes)) {
      write(versioned, out);
    }
    return bytes.toByteArray();
  }

  /** Returns a note, unless its writer was interrupted or is of a newer release. */
  static Optional<Note> decode(byte[] bytes) throws IOException {
    try (JsonParser in = JSON.createParser(bytes)) {
      return in.nextToken() == JsonToken.START_OBJECT
          ? Optional.of((Note) read(in))
              .filter(note -> Long.valueOf(VERSION).equals(note.fields.get("version")))
          : Optional.empty();
    } catch (JsonProcessingException _) {
      return Optional.empty();
    }
  }

  String text(String name) {
    return Objects.toString(fields.get(name), "");
  }

  long number(String name) {
    return fields.get(name) instanceof Long number ? number : 0;
  }

  <E> List<E> list(String name, Class<E> type) {
    return fields.get(name) instanceof List<?> items
        ? items.stream().map(type::cast).toList()
        : List.of();
  }

  Map<String, Long> numbers(String name) {
    return fields.get(name) instanceof Note inner
        ? inner.fields.keySet().stream().collect(toMap(key -> key, inner::number))
        : Map.of();
  }

  private static void write(Object value, JsonGenerator out) throws IOException {
    switch (value) {
      case Map<?, ?> object -> {
        out.writeStartObject();
        for (Map.Entry<?, ?> field : new TreeMap<>(object).entrySet()) {
          out.writeFieldName((String) field.getKey());
          write(field.getValue(), out);
        }
        out.writeEndObject();
      }
      case List<?> items -> {
        out.writeStartArray();
        for (Object item : items) {
          write(item, out);
        }
        out.writeEndArray();
      }
      case Long number -> out.writeNumber(number);
      default -> out.writeString(value.toString());
    }
  }

  private static Object read(JsonParser in) throws IOException {
    if (in.isExpectedStartObjectToken()) {
      Map<String, Object> fields = new HashMap<>();
      while (in.nextToken() != JsonToken.END_OBJECT) {
        String name = in.currentName();
        in.nextToken();
        fields.put(name, read(in));
      }
      return new Note(fields);
    } else if (in.isExpectedStartArrayToken()) {
      List<Object> items = new ArrayList<>();
      while (in.nextToken() != JsonToken.END_ARRAY) {
        items.add(read(in));
      }
      return items;
    }
    return in.isExpectedNumberIntToken() ? in.getLongValue() : in.getText();
  }
}
