package dev.flinkpipelines.internal.source;

import java.io.Serializable;
import java.util.List;

/** What a row must satisfy, as far as a source can use that to skip data. */
public sealed interface Condition extends Serializable {
  Condition ALWAYS = new All(List.of());

  record All(List<Condition> parts) implements Condition {}

  record Any(List<Condition> parts) implements Condition {}

  /** How a column compares with a value. */
  enum Operator {
    EQUAL,
    LESS,
    AT_MOST,
    GREATER,
    AT_LEAST
  }

  /**
   * A comparison, which null fails.
   *
   * @param value a {@code Long}, {@code String}, {@code Boolean}, {@code LocalDate}, {@code
   *     LocalDateTime} or {@code Instant}
   */
  record Compare(String column, Operator operator, Serializable value) implements Condition {}
}
