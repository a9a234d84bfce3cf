package dev.flinkpipelines.internal.cdc;

import dev.flinkpipelines.internal.flink.BorrowedType;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.model.CdcColumns;
import dev.flinkpipelines.internal.model.CdcRules;
import dev.flinkpipelines.internal.query.Fingerprint;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.types.Row;

/**
 * Builds {@code events -> shuffle by key -> sequencer}, whose output is an update flow like any
 * other.
 */
public final class AutoCdc {
  /** The role in the uid of the operator that has the state. */
  public static final String ROLE = "cdc";

  private AutoCdc() {}

  /**
   * Returns the ordered changes.
   *
   * @param branches the flow's stream, in parts that an operator can each follow subtask by subtask
   */
  public static <T> DataStream<Row> order(
      BoundFlow<T> flow,
      BoundFlow<Row> target,
      CdcRules<T> rules,
      CdcColumns columns,
      List<DataStream<T>> branches,
      String uidPrefix) {
    TypeInformation<byte[]> bytes = PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
    TypeInformation<Tuple4<String, byte[], Boolean, byte[]>> type =
        Types.TUPLE(Types.STRING, bytes, Types.BOOLEAN, bytes);
    List<DataStream<Tuple4<String, byte[], Boolean, byte[]>>> events = new ArrayList<>();
    List<DataStream<byte[]>> truncates = new ArrayList<>();
    for (DataStream<T> branch : branches) {
      var read =
          BorrowedType.lend(branch)
              .transform(
                  "Events of " + flow.flow(), type, new EventReader<>(flow, target, rules, columns))
              .uid(uidPrefix + "events-" + events.size());
      Transformations.follow(read.getTransformation(), branch.getTransformation());
      events.add(read);
      truncates.add(read.getSideOutput(EventReader.TRUNCATES));
    }
    KeyedStream<Tuple4<String, byte[], Boolean, byte[]>, String> byKey =
        events.stream()
            .reduce(DataStream::union)
            .orElseThrow()
            .keyBy(event -> event.f0, Types.STRING);
    // Between a changelog's equal sequences, arrival decides.
    Transformations.keepAligned(byKey);
    return byKey
        .connect(
            truncates.stream()
                .reduce(DataStream::union)
                .orElseThrow()
                .broadcast(Sequencer.TRUNCATED))
        .process(new Sequencer(flow, rules, columns, ChangeSender.to(target)), target.type())
        .name(fingerprint(rules, columns).mark("CDC of " + flow.flow()))
        .uid(uidPrefix + ROLE);
  }

  /** Stands for the rules under which the state was built. Other columns may come and go. */
  private static Fingerprint fingerprint(CdcRules<?> rules, CdcColumns columns) {
    List<String> input =
        columns.input().getFields().stream()
            .map(field ->
                field.getName().toLowerCase(Locale.ROOT)
                    + " "
                    + field.getType().copy(true).asSummaryString())
            .toList();
    List<String> named =
        Stream.of(rules.tracked, rules.untracked)
            .map(names ->
                names == null
                    ? "all"
                    : names.stream()
                        .map(name -> name.strip().toLowerCase(Locale.ROOT))
                        .sorted()
                        .toList()
                        .toString())
            .toList();
    return Fingerprint.ofSettings(
        columns.keys().stream().map(input::get).toList(),
        columns.sequence().stream().map(input::get).toList(),
        rules.scdType,
        rules.ignoresNulls,
        named);
  }
}
