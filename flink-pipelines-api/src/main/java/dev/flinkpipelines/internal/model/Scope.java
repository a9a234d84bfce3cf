package dev.flinkpipelines.internal.model;

import java.util.Locale;

/** The owner of some operators. All of them move to a new generation together. */
public record Scope(Kind kind, String id) {
  /** Owns the operators that have nothing to do with any flow or view. */
  public static final Scope JOB = new Scope(Kind.JOB, "-");

  /** The sorts of owner. */
  public enum Kind {
    FLOW,
    VIEW,
    JOB
  }

  @Override
  public String toString() {
    return kind == Kind.JOB ? "the job" : kind.name().toLowerCase(Locale.ROOT) + " '" + id + "'";
  }
}
