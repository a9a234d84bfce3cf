package dev.flinkpipelines.examples.recipes;

/** An order for some amount, which is invalid if it is negative. */
public record Order(long id, String customer, long amount) {
  /** Reads a line such as {@code 17,Ann,250}. */
  public static Order parse(String line) {
    String[] fields = line.strip().split("\\s*,\\s*", -1);
    return new Order(Long.parseLong(fields[0]), fields[1], Long.parseLong(fields[2]));
  }
}
