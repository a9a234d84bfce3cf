package dev.flinkpipelines;

import dev.flinkpipelines.internal.events.Report;
import dev.flinkpipelines.internal.resume.Launch;
import dev.flinkpipelines.internal.resume.RunLog;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a pipeline in the caller's thread. A local run logs its progress, since it has no web UI to
 * show it.
 */
final class BlockingRun {
  private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);
  private static final Duration POLL = Duration.ofSeconds(1);
  private static final Duration QUIET = Duration.ofSeconds(10);

  private BlockingRun() {}

  static RunSummary execute(StreamExecutionEnvironment env, Launch launch) throws Exception {
    RunLog log = launch.runLog();
    if (!launch.hasWork()) {
      return log.withoutWork();
    }
    var done = new CountDownLatch(1);
    if (env instanceof LocalStreamEnvironment) {
      Thread.startVirtualThread(() -> logProgress(log, done));
    }
    try (var _ = StopOnSignal.install(env, job -> new PipelineRun(launch, job))) {
      if (launch.isTriggered()) {
        try (var run = new PipelineRun(launch, env.executeAsync())) {
          run.stopWhenCaughtUp();
        }
      } else {
        runToEnd(env, log);
      }
    } finally {
      done.countDown();
    }
    RunSummary summary = log.summary();
    LOG.info("{}", summary);
    return summary;
  }

  private static void runToEnd(StreamExecutionEnvironment env, RunLog log) throws Exception {
    try {
      // A job that was submitted detached has no result yet.
      if (env.execute().isJobExecutionResult()) {
        log.awaitEnd();
      }
    } catch (Exception e) {
      log.awaitEnd();
      throw log.clearest(e);
    }
  }

  private static void logProgress(RunLog log, CountDownLatch done) {
    try {
      List<String> last = Report.flows(log.withoutWork());
      for (Duration pause = POLL; !done.await(pause.toMillis(), TimeUnit.MILLISECONDS); ) {
        RunSummary run = log.summary();
        List<String> flows = Report.flows(run);
        pause = flows.equals(last) ? POLL : QUIET;
        if (!flows.equals(last)) {
          LOG.info("Pipeline '{}' so far:\n{}", run.pipeline(), String.join("\n", flows));
        }
        last = flows;
      }
    } catch (IOException | InterruptedException e) {
      LOG.warn("Could not read the run's progress.", e);
    }
  }
}
