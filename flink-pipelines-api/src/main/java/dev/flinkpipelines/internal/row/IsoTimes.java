package dev.flinkpipelines.internal.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.LocalDate;
import org.apache.flink.table.data.TimestampData;

/** Spells dates and timestamps in ISO 8601. A formatter would cost as much as the rest of a row. */
final class IsoTimes {
  private static final int MILLIS_PER_DAY = 86_400_000;

  private final ByteSink text;
  private long cachedDay = Long.MIN_VALUE;
  private byte[] cachedDate = new byte[0];

  IsoTimes(ByteSink text) {
    this.text = text;
  }

  void date(long epochDay) {
    if (epochDay != cachedDay) {
      cachedDate = LocalDate.ofEpochDay(epochDay).toString().getBytes(UTF_8);
      cachedDay = epochDay;
    }
    text.write(cachedDate);
  }

  /** Writes three digits of fraction, or six if there are microseconds. */
  void timestamp(TimestampData time, boolean zoned) {
    date(Math.floorDiv(time.getMillisecond(), MILLIS_PER_DAY));
    int millis = Math.floorMod(time.getMillisecond(), MILLIS_PER_DAY);
    int micros = time.getNanoOfMillisecond() / 1000;
    digits('T', millis / 3_600_000, 2);
    digits(':', millis / 60_000 % 60, 2);
    digits(':', millis / 1000 % 60, 2);
    digits('.', micros == 0 ? millis % 1000 : millis % 1000 * 1000 + micros, micros == 0 ? 3 : 6);
    if (zoned) {
      text.write('Z');
    }
  }

  private void digits(char separator, int number, int width) {
    int offset = text.reserve(1 + width);
    byte[] bytes = text.array();
    bytes[offset] = (byte) separator;
    for (int i = width, rest = number; i > 0; i--, rest /= 10) {
      bytes[offset + i] = (byte) ('0' + rest % 10);
    }
  }
}
