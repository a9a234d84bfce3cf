package dev.flinkpipelines.benchmarks;

import static org.apache.flink.table.data.StringData.fromString;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.jspecify.annotations.Nullable;

/**
 * Two shapes of records to which no writer is tuned, with the mappers that a peer needs for them.
 */
public final class Untuned {
  private static final long START_MILLIS = 1_780_000_000_000L;

  static final Dataset QUOTES =
      Dataset.generated(
          "quotes", "id BIGINT", 500_000, 4_000_000, (index, _) -> new Object[] {(long) index});
  static final Dataset SHIPMENTS =
      Dataset.generated(
          "shipments", "id BIGINT", 200_000, 1_200_000, (index, _) -> new Object[] {(long) index});

  private Untuned() {}

  /** Mostly numbers, some of them boxed. */
  public record Quote(
      long id,
      Instant at,
      String symbol,
      double bid,
      double ask,
      int bidSize,
      int askSize,
      @Nullable Double last,
      LocalDate settles,
      boolean halted) {
    static Quote of(long id) {
      var random = new SplittableRandom(id);
      int symbol = random.nextInt(1 + random.nextInt(3000));
      double bid = (1000 + symbol * 17 + random.nextInt(40)) / 100.0;
      return new Quote(
          id,
          Instant.ofEpochMilli(START_MILLIS + id / 7),
          Integer.toString(symbol + 20_000, 36).toUpperCase(Locale.ROOT),
          bid,
          bid + random.nextInt(1, 5) / 100.0,
          100 * random.nextInt(1, 50),
          100 * random.nextInt(1, 50),
          random.nextInt(5) == 0 ? bid : null,
          LocalDate.ofEpochDay(20_600 + random.nextInt(3)),
          random.nextInt(999) == 0);
    }

    RowData toRow() {
      return GenericRowData.of(
          id,
          TimestampData.fromInstant(at),
          fromString(symbol),
          bid,
          ask,
          bidSize,
          askSize,
          last,
          (int) settles.toEpochDay(),
          halted);
    }
  }

  /** An enum, a struct and a list of structs. */
  public record Shipment(
      long id,
      LocalDateTime sent,
      Stage stage,
      Address to,
      List<Parcel> parcels,
      @Nullable String note) {
    static Shipment of(long id) {
      var random = new SplittableRandom(id);
      int town = random.nextInt(800);
      return new Shipment(
          id,
          LocalDateTime.ofEpochSecond(START_MILLIS / 1000 + id, 0, ZoneOffset.UTC),
          List.of(Stage.values()).get(random.nextInt(Stage.values().length)),
          new Address("Straße " + random.nextInt(20_000), "Town " + town, 10_000 + town * 97),
          new ArrayList<>(
              Stream.generate(() ->
                      new Parcel(
                          "SKU-" + random.nextInt(9000),
                          random.nextInt(1, 4),
                          random.nextInt(30_000) / 1000f))
                  .limit(random.nextInt(1, 6))
                  .toList()),
          random.nextInt(8) == 0
              ? "Leave it with the neighbour at number " + random.nextInt(200)
              : null);
    }

    RowData toRow() {
      Object[] rows = new Object[parcels.size()];
      for (int i = 0; i < rows.length; i++) {
        Parcel parcel = parcels.get(i);
        rows[i] = GenericRowData.of(fromString(parcel.sku), parcel.count, parcel.kilograms);
      }
      return GenericRowData.of(
          id,
          TimestampData.fromLocalDateTime(sent),
          fromString(stage.name()),
          GenericRowData.of(fromString(to.street), fromString(to.town), to.postcode),
          new GenericArrayData(rows),
          fromString(note));
    }
  }

  public enum Stage {
    PACKED,
    SENT,
    DELIVERED,
    RETURNED
  }

  public record Address(String street, String town, int postcode) {}

  public record Parcel(String sku, int count, float kilograms) {}
}
