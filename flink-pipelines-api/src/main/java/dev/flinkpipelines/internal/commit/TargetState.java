package dev.flinkpipelines.internal.commit;

import org.jspecify.annotations.Nullable;

/** What a target knows of one writer's history. */
public sealed interface TargetState {
  /** The target keeps no record, so a commit may repeat after a crash. */
  record Unrecorded() implements TargetState {}

  /**
   * The target's record of the writer.
   *
   * @param last the last epoch that it holds, if any
   * @param receipt kept in state and handed back at the next look
   */
  record Recorded(@Nullable EpochId last, String receipt) implements TargetState {}

  /** The target holds a part of this epoch, and all those before it. */
  record Begun(EpochId epoch) implements TargetState {}

  /** The target has lost commits that its record still claims. */
  record RolledBack(String how) implements TargetState {}
}
