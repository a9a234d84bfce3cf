package dev.flinkpipelines.internal.change;

/** Where the changes for a keyed sink come from, which decides what a retraction means. */
public enum Origin {
  /** A stream of the user's. Each change is the last word on its key so far. */
  STREAM,

  /**
   * A query whose rows the sink's key identifies. It may delete a row only to insert it again, as
   * an outer join does, so its deletes are passed on as UPDATE_BEFORE.
   */
  ORDERED_QUERY,

  /**
   * Any other query. A retraction says only that one row is gone, and needs a {@link Reconciler}.
   */
  UNORDERED_QUERY
}
