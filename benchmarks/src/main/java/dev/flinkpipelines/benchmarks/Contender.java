package dev.flinkpipelines.benchmarks;

import java.nio.file.Path;
import java.util.Optional;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/**
 * One way to write a workload.
 *
 * @param write is timed
 * @param check reads the output back, off the clock
 */
record Contender(String name, Role role, Write write, Check check) {
  /** What a contender's figure is for. */
  enum Role {
    OURS,
    PEER,
    /** Shown for context. It is not a way to get the rows to the target. */
    CONTEXT
  }

  interface Write {
    void run(Workload workload, Path folder) throws Exception;
  }

  interface Check {
    Output read(Workload workload, Path folder) throws Exception;
  }

  /** What a run left behind. The tally is absent if there is nothing to read. */
  record Output(Optional<Tally> tally, long bytes) {
    static final Output NONE = new Output(Optional.empty(), 0);
  }

  static Contender discard() {
    return new Contender(
        "Flink, discarding",
        Role.CONTEXT,
        (workload, folder) ->
            workload.runPeer(folder, env -> workload.elements(env).sinkTo(new DiscardingSink<>())),
        (workload, folder) -> Output.NONE);
  }
}
