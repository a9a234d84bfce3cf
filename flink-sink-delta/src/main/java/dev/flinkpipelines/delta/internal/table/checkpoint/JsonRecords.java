package dev.flinkpipelines.delta.internal.table.checkpoint;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.internal.parquet.FileCalendar;
import dev.flinkpipelines.delta.internal.parquet.StoredValues;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.Converter;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.io.api.RecordMaterializer;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.ListLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.StringLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;

/** Makes a JSON tree of each Parquet record, with values spelled as a commit spells them. */
final class JsonRecords extends RecordMaterializer<JsonNode> {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final DateTimeFormatter MILLIS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private final FileCalendar calendar;
  private final Group root;

  JsonRecords(MessageType schema, FileCalendar calendar) {
    this.calendar = calendar;
    this.root = new Group(schema, _ -> {});
  }

  @Override
  public JsonNode getCurrentRecord() {
    return root.fields;
  }

  @Override
  public GroupConverter getRootConverter() {
    return root;
  }

  private final class Group extends GroupConverter {
    private final GroupType type;
    private final Consumer<JsonNode> parent;
    private final List<Converter> children;
    private ObjectNode fields = NODES.objectNode();

    Group(GroupType type, Consumer<JsonNode> parent) {
      this.type = type;
      this.parent = parent;
      this.children = type.getFields().stream().map(this::child).toList();
    }

    private Converter child(Type field) {
      Consumer<JsonNode> values =
          field.isRepetition(Type.Repetition.REPEATED)
              ? value -> fields.withArrayProperty(field.getName()).add(value)
              : value -> fields.set(field.getName(), value);
      return field.isPrimitive()
          ? new Leaf(field.asPrimitiveType(), values)
          : new Group(field.asGroupType(), values);
    }

    @Override
    public Converter getConverter(int field) {
      return children.get(field);
    }

    @Override
    public void start() {
      fields = NODES.objectNode();
    }

    @Override
    public void end() {
      parent.accept(
          switch (type.getLogicalTypeAnnotation()) {
            case ListLogicalTypeAnnotation _ -> {
              ArrayNode list = NODES.arrayNode();
              entries().forEach(entry -> list.add(entry.isObject() ? part(entry, 0) : entry));
              yield list;
            }
            case MapLogicalTypeAnnotation _ -> {
              ObjectNode map = NODES.objectNode();
              entries().forEach(entry -> map.set(part(entry, 0).asText(), part(entry, 1)));
              yield map;
            }
            case null, default -> fields;
          });
    }

    private JsonNode entries() {
      return fields.path(type.getFieldName(0));
    }

    /** Writers name the parts of a collection's entry as they like. */
    private JsonNode part(JsonNode entry, int position) {
      return Objects.requireNonNullElse(
          entry.get(type.getType(0).asGroupType().getFieldName(position)), NODES.nullNode());
    }
  }

  private final class Leaf extends PrimitiveConverter {
    private final PrimitiveType type;
    private final Consumer<JsonNode> parent;

    Leaf(PrimitiveType type, Consumer<JsonNode> parent) {
      this.type = type;
      this.parent = parent;
    }

    @Override
    public void addBoolean(boolean value) {
      parent.accept(NODES.booleanNode(value));
    }

    @Override
    public void addFloat(float value) {
      addDouble(value);
    }

    @Override
    public void addDouble(double value) {
      parent.accept(NODES.numberNode(value));
    }

    @Override
    public void addInt(int value) {
      addLong(value);
    }

    @Override
    public void addLong(long value) {
      parent.accept(
          switch (type.getLogicalTypeAnnotation()) {
            case DecimalLogicalTypeAnnotation decimal ->
                NODES.numberNode(BigDecimal.valueOf(value, decimal.getScale()));
            case DateLogicalTypeAnnotation _ ->
                NODES.textNode(LocalDate.ofEpochDay(calendar.day((int) value)).toString());
            case TimestampLogicalTypeAnnotation time ->
                timestamp(
                    Instant.EPOCH.plus(value, ChronoUnit.valueOf(time.getUnit().name())),
                    time.isAdjustedToUTC());
            case null, default -> NODES.numberNode(value);
          });
    }

    @Override
    public void addBinary(Binary value) {
      parent.accept(
          switch (type.getLogicalTypeAnnotation()) {
            case StringLogicalTypeAnnotation _ -> NODES.textNode(value.toStringUsingUTF8());
            case DecimalLogicalTypeAnnotation decimal ->
                NODES.numberNode(
                    new BigDecimal(new BigInteger(value.getBytes()), decimal.getScale()));
            case null, default ->
                type.getPrimitiveTypeName() == PrimitiveTypeName.INT96
                    ? timestamp(StoredValues.int96(value), true)
                    : NODES.binaryNode(value.getBytes());
          });
    }

    private JsonNode timestamp(Instant stored, boolean hasZone) {
      return NODES.textNode(
          hasZone ? MILLIS.format(calendar.instant(stored)) + "Z" : MILLIS.format(stored));
    }
  }
}
