package dev.flinkpipelines.kafka.internal.producer;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** The size that the producer holds against its limits: a batch of one record, uncompressed. */
public final class RecordSize {
  private static final int BATCH_HEADER = 61;

  /** A record's length, attributes, timestamp and offset, each at its longest. */
  private static final int RECORD_HEADER = 21;

  private RecordSize() {}

  public static long of(ProducerRecord<byte[], byte[]> record) {
    Header[] headers = record.headers().toArray();
    long size =
        BATCH_HEADER
            + RECORD_HEADER
            + field(record.key())
            + field(record.value())
            + varint(headers.length);
    for (Header header : headers) {
      size += field(header.key().getBytes(UTF_8)) + field(header.value());
    }
    return size;
  }

  private static long field(byte @Nullable [] bytes) {
    return bytes == null ? 1 : (long) varint(bytes.length) + bytes.length;
  }

  /** A length is written with a sign bit, seven bits to a byte. */
  private static int varint(int length) {
    return Math.ceilDiv(Integer.SIZE - Integer.numberOfLeadingZeros(length) + 1, 7);
  }
}
