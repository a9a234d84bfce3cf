package dev.flinkpipelines.benchmarks;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.util.Utf8;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.formats.avro.typeutils.GenericRecordAvroTypeInfo;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * The same orders of six fields in each form that users have them in. They are made before the
 * clock starts.
 */
enum Payload {
  RECORD("Record", TypeInformation.of(Order.class), order -> order),
  AVRO("Avro", new GenericRecordAvroTypeInfo(Order.SCHEMA), Payload::avro),
  MAP("Map", TypeInformation.of(InMap.class), order -> new InMap(order.id(), fields(order))),
  NODE(
      "JsonNode",
      TypeInformation.of(InNode.class),
      order -> new InNode(order.id(), Order.JSON.valueToTree(fields(order))));

  private static List<Object> pool = List.of();

  final String label;

  @SuppressWarnings("ImmutableEnumChecker")
  private final TypeInformation<?> type;

  @SuppressWarnings("ImmutableEnumChecker")
  private final Function<Order, Object> form;

  public record Order(long id, Instant sold, String shop, String note, int quantity, double price) {
    static final ObjectMapper JSON = new ObjectMapper();
    static final Schema SCHEMA =
        SchemaBuilder.record("Order")
            .fields()
            .requiredLong("id")
            .name("sold")
            .type(LogicalTypes.timestampMillis().addToSchema(Schema.create(Schema.Type.LONG)))
            .noDefault()
            .requiredString("shop")
            .optionalString("note")
            .requiredInt("quantity")
            .requiredDouble("price")
            .endRecord();
  }

  public record InMap(long id, Map<String, Object> payload) {}

  public record InNode(long id, JsonNode payload) {}

  /** What users send where a sink takes no documents. */
  public record InText(long id, String payload) {}

  Payload(String label, TypeInformation<?> type, Function<Order, Object> form) {
    this.label = label;
    this.type = type;
    this.form = form;
  }

  /** Makes the elements. Tasks read them from this JVM, so one form is ready at a time. */
  void prepare(Workload workload) {
    var random = new Random(1);
    pool =
        LongStream.range(0, workload.distinctRows())
            .mapToObj(id ->
                new Order(
                    id,
                    Instant.ofEpochMilli(1_700_006_400_000L + id * 100),
                    "shop-" + random.nextInt(500),
                    new UUID(random.nextLong(), random.nextLong()).toString(),
                    random.nextInt(1, 100),
                    random.nextInt(100_000) / 100.0))
            .map(form)
            .toList();
  }

  @SuppressWarnings("unchecked") // The pool holds elements of this type.
  DataStream<Object> stream(Workload workload, StreamExecutionEnvironment env) {
    return env.fromSequence(0, workload.cell().rows() - 1)
        .map(index -> pool.get((int) (index % pool.size())), (TypeInformation<Object>) type);
  }

  /**
   * Returns the documents as Jackson's text, made in the step that reads them so that Flink copies
   * no tree.
   */
  static DataStream<InText> asText(Workload workload, StreamExecutionEnvironment env) {
    return env.fromSequence(0, workload.cell().rows() - 1)
        .map(index ->
            switch (pool.get((int) (index % pool.size()))) {
              case InMap(long id, Map<String, Object> payload) ->
                  new InText(id, Order.JSON.writeValueAsString(payload));
              case InNode(long id, JsonNode payload) ->
                  new InText(id, Order.JSON.writeValueAsString(payload));
              default -> throw new IllegalStateException("Not a document");
            });
  }

  private static Map<String, Object> fields(Order order) {
    return new HashMap<>(
        Map.of(
            "sold",
            order.sold().toString(),
            "shop",
            order.shop(),
            "note",
            order.note(),
            "quantity",
            order.quantity(),
            "price",
            order.price()));
  }

  private static Object avro(Order order) {
    return new GenericRecordBuilder(Order.SCHEMA)
        .set("id", order.id())
        .set("sold", order.sold().toEpochMilli())
        .set("shop", new Utf8(order.shop()))
        .set("note", new Utf8(order.note()))
        .set("quantity", order.quantity())
        .set("price", order.price())
        .build();
  }
}
