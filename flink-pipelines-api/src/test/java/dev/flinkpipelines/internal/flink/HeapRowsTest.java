package dev.flinkpipelines.internal.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.internal.row.JsonWriter;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeapRowsTest {
  /** The null bits take another word after 56 fields, and again after 120. */
  @ParameterizedTest
  @ValueSource(ints = {1, 8, 9, 56, 57, 120, 121})
  void aRowReadsTheSameWhereverItsBytesLie(int arity) throws IOException {
    var random = new Random(arity);
    RowType type =
        RowType.of(
            Stream.generate(() -> VarCharType.STRING_TYPE)
                .limit(arity)
                .toArray(LogicalType[]::new));
    var json = new JsonWriter(type, IntStream.range(0, arity).toArray());
    for (int round = 0; round < 50; round++) {
      GenericRowData row =
          GenericRowData.of(
              random
                  .ints(arity, -3, 12)
                  .mapToObj(n -> n < 0 ? null : StringData.fromString("abcdefghijk".substring(n)))
                  .toArray());
      BinaryRowData binary = new RowDataSerializer(type).toBinaryRow(row);
      int size = binary.getSizeInBytes();
      int offset = random.nextInt(20);
      byte[] bytes = new byte[offset + size];
      random.nextBytes(bytes);
      BinarySegmentUtils.copyToBytes(binary.getSegments(), 0, bytes, offset, size);
      MemorySegment offHeap = MemorySegmentFactory.allocateUnpooledOffHeapMemory(bytes.length);
      offHeap.put(0, bytes);
      int split = offset + binary.getFixedLengthPartSize();
      MemorySegment[] pages =
          IntStream.iterate(0, from -> from < bytes.length, from -> from + split)
              .mapToObj(
                  from -> MemorySegmentFactory.wrap(Arrays.copyOfRange(bytes, from, from + split)))
              .toArray(MemorySegment[]::new);

      for (MemorySegment[] place :
          List.of(
              new MemorySegment[] {MemorySegmentFactory.wrap(bytes)},
              new MemorySegment[] {offHeap},
              pages)) {
        var moved = new BinaryRowData(arity);
        moved.pointTo(place, offset, size);
        assertThat(json.object(moved)).isEqualTo(json.object(row));
      }
    }
  }
}
