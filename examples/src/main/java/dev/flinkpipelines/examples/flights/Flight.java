package dev.flinkpipelines.examples.flights;

import java.time.LocalDateTime;
import java.time.YearMonth;
import java.util.List;
import java.util.SplittableRandom;

/**
 * One flight.
 *
 * @param delay in minutes
 * @param month such as {@code 2001-01}, to partition by
 */
public record Flight(
    LocalDateTime date, int delay, int distance, String origin, String destination, String month) {
  private static final List<String> AIRPORTS =
      List.of("ATL", "DEN", "DFW", "JFK", "LAS", "LAX", "ORD", "SEA", "SFO");

  static Flight of(LocalDateTime date, int delay, int distance, String origin, String destination) {
    return new Flight(date, delay, distance, origin, destination, YearMonth.from(date).toString());
  }

  /** Makes up the flight with this number. */
  static Flight generate(long number) {
    var random = new SplittableRandom(number);
    int origin = random.nextInt(AIRPORTS.size());
    int destination = (origin + random.nextInt(1, AIRPORTS.size())) % AIRPORTS.size();
    return of(
        LocalDateTime.of(2001, 1, 1, 0, 0).plusMinutes(number),
        (int) (random.nextExponential() * 25) - 15,
        random.nextInt(200, 2800),
        AIRPORTS.get(origin),
        AIRPORTS.get(destination));
  }
}
