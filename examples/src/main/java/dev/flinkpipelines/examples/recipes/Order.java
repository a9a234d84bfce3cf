package dev.flinkpipelines.examples.recipes;

import dev.flinkpipelines.failure.PipelineException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An order for some amount, which is invalid if it is negative. */
public record Order(long id, String customer, long amount) {
  private static final Pattern LINE =
      Pattern.compile("\uFEFF?\\s*(\\d{1,18})\\s*,([^,]*),\\s*(-?\\d{1,18})\\s*");

  /** Reads a line such as {@code 17,Ann,250}. */
  public static Order parse(String line) {
    Matcher fields = LINE.matcher(line);
    if (!fields.matches()) {
      // After any other exception, Flink would restart the job and meet the line again.
      throw new PipelineException("A line is not 'id,customer,amount': " + line);
    }
    return new Order(
        Long.parseLong(fields.group(1)), fields.group(2).strip(), Long.parseLong(fields.group(3)));
  }
}
