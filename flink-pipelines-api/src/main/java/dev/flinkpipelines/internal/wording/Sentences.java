package dev.flinkpipelines.internal.wording;

/** Fits one message into another. */
public final class Sentences {
  private Sentences() {}

  /** Returns an error's message without its full stop, so that a sentence can go on after it. */
  public static String clauseOf(Throwable error) {
    return String.valueOf(error.getMessage()).replaceFirst("\\.$", "");
  }
}
