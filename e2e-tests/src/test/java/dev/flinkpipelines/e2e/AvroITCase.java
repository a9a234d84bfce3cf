package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.delta.DeltaSource;
import dev.flinkpipelines.spi.SinkSpec;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.util.Utf8;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.formats.avro.typeutils.GenericRecordAvroTypeInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Avro's generic records, as elements and as fields. */
class AvroITCase {
  private static final Schema SCHEMA =
      new Schema.Parser()
          .parse(
              """
              {"type": "record", "name": "Order", "fields": [
                {"name": "id", "type": "long"},
                {"name": "note", "type": ["null", "string"]},
                {"name": "day", "type": {"type": "int", "logicalType": "date"}},
                {"name": "millis", "type": {"type": "long", "logicalType": "timestamp-millis"}},
                {"name": "micros", "type": ["null", {"type": "long", "logicalType": "timestamp-micros"}]},
                {"name": "wall", "type": {"type": "long", "logicalType": "local-timestamp-millis"}},
                {"name": "clock", "type": {"type": "int", "logicalType": "time-millis"}},
                {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2}},
                {"name": "tax", "type": {"type": "fixed", "name": "Tax", "size": 2, "logicalType": "decimal", "precision": 4, "scale": 1}},
                {"name": "uuid", "type": {"type": "string", "logicalType": "uuid"}},
                {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["OPEN", "PAID"]}},
                {"name": "raw", "type": "bytes"},
                {"name": "either", "type": ["null", "int", "string"]},
                {"name": "lines", "type": {"type": "array", "items": {"type": "record", "name": "Line", "fields": [
                  {"name": "due", "type": {"type": "map", "values": {"type": "int", "logicalType": "date"}}}]}}}]}
              """);
  private static final TypeInformation<GenericRecord> TYPE = new GenericRecordAvroTypeInfo(SCHEMA);
  private static final String JSON =
      """
      {"id":1,"note":"first","day":"1970-01-03","millis":"1970-01-01T00:00:01.500Z","micros":"1969-12-31T23:59:59.999999Z",\
      "wall":"1970-01-01T00:00:00.007","clock":"01:00","price":-0.01,"tax":25.6,"uuid":"00000000-0000-0000-0000-000000000001",\
      "state":"PAID","raw":"AQI=","either":{"member1":"text"},"lines":[{"due":{"a":"1970-01-02"}}]}\
      """;

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));

  public record Envelope(int shard, GenericRecord order) {}

  private static GenericRecord order(long id, String note) {
    var line = new GenericData.Record(SCHEMA.getField("lines").schema().getElementType());
    line.put("due", Map.of(new Utf8("a"), 1));
    return new GenericRecordBuilder(SCHEMA)
        .set("id", id)
        .set("note", note == null ? null : new Utf8(note))
        .set("day", 2)
        .set("millis", 1500L)
        .set("micros", -1L)
        .set("wall", 7L)
        .set("clock", 3_600_000)
        .set("price", ByteBuffer.wrap(new byte[] {-1}))
        .set("tax", new GenericData.Fixed(SCHEMA.getField("tax").schema(), new byte[] {1, 0}))
        .set("uuid", new UUID(0, 1).toString())
        .set("state", new GenericData.EnumSymbol(SCHEMA.getField("state").schema(), "PAID"))
        .set("raw", ByteBuffer.wrap(new byte[] {1, 2}))
        .set("either", note == null ? (Object) 7 : "text")
        .set("lines", List.of(line))
        .build();
  }

  private <T> List<String> read(TypeInformation<T> type) throws Exception {
    return rig
        .read(DeltaSource.of(table.options("endingVersion=" + table.version()), type))
        .stream()
        .map(Object::toString)
        .toList();
  }

  @Test
  void recordsAreUpsertedAndComeBackAsTheyWere() throws Exception {
    rig.parallelism = 1;
    rig.write(
        table.sink().keys("id").partitionBy("day").build(),
        env -> env.fromData(List.of(order(1, "old"), order(2, null), order(1, "first")), TYPE));
    assertThat(table.actions("metaData").getLast().get("schemaString").asText())
        .contains(
            "\"day\",\"type\":\"date\"",
            "\"millis\",\"type\":\"timestamp\"",
            "\"wall\",\"type\":\"timestamp_ntz\"",
            "decimal(10,2)",
            "decimal(4,1)");
    assertThat(read(TYPE))
        .containsExactlyInAnyOrder(order(1, "first").toString(), order(2, null).toString());
  }

  @Test
  void aRecordCanBeAField() throws Exception {
    TypeInformation<Envelope> type =
        Types.POJO(Envelope.class, Map.of("shard", Types.INT, "order", TYPE));
    rig.write(
        table.sink().build(),
        env -> env.fromData(List.of(new Envelope(3, order(1, "first"))), type));
    assertThat(read(type)).containsExactly(new Envelope(3, order(1, "first")).toString());
    assertThat(read(Types.ROW_NAMED(new String[] {"order"}, TYPE)))
        .containsExactly("+I[" + order(1, "first") + "]");
  }

  @Test
  void aHandlerGetsRecordsAndKafkaTheirJson() throws Exception {
    String topic = Broker.topic(1);
    SinkSpec kafka = Broker.sink(topic).json().keyColumns("day").build();
    rig.define()
        .foreachBatchSink(
            "out",
            GenericRecord.class,
            batch -> batch.filter(order -> order.get("note") != null).writeTo("noted", kafka));
    rig.pipeline.appendFlow(
        "rows", "out", rig.env.fromData(List.of(order(1, "first"), order(2, null)), TYPE));
    rig.pipeline.run();
    assertThat(Broker.compacted(topic)).isEqualTo(Map.of("1970-01-03", JSON));
  }

  @Test
  void whatNoTableCanHoldIsRefusedBeforeSubmission() {
    Schema node =
        SchemaBuilder.record("Node")
            .fields()
            .name("next")
            .type()
            .optional()
            .type("Node")
            .endRecord();
    rig.define(
        table.sink().build(),
        env -> env.fromData(1).map(_ -> null, new GenericRecordAvroTypeInfo(node)));
    assertRefused(rig.pipeline::validate)
        .hasMessageContainingAll("'rows'", "column 'next'", "contain itself");
    rig.define(
        table.sink().build(),
        env -> env.fromData(1).map(_ -> null, TypeInformation.of(GenericRecord.class)));
    assertRefused(rig.pipeline::validate).hasMessageContaining("GenericRecordAvroTypeInfo");
  }
}
