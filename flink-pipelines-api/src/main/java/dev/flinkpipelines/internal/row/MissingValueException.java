package dev.flinkpipelines.internal.row;

/** The cause of a failure that a row would not have if one of its nulls were a value. */
public final class MissingValueException extends Exception {
  private static final long serialVersionUID = 1L;

  public MissingValueException() {
    super("A required value is null", null, false, false);
  }
}
