package dev.flinkpipelines.delta.internal.source;

import org.apache.flink.api.connector.source.SourceEvent;

/** What readers and the enumerator tell each other, besides splits. */
enum Signal implements SourceEvent {
  /** From a reader: it has had no split since it started, and wants one. */
  STARTED,
  /** From a reader: it has sent all rows of its splits, and wants another. */
  FINISHED_SPLIT,
  /** To a reader: its next split, if any, is of a later version than those so far. */
  CAUGHT_UP,
  /** To a reader: it will get no split, since another reads the change feed. */
  SPARE
}
