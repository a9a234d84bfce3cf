package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.PipelineRun;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a test if the word SECRET is in any log line down to DEBUG, any plan or any exception. */
final class SecretWatch extends AbstractAppender implements BeforeEachCallback, AfterEachCallback {
  private final Queue<String> seen = new ConcurrentLinkedQueue<>();
  private final LoggerContext logs = LoggerContext.getContext(false);
  private final LoggerConfig root = logs.getConfiguration().getRootLogger();
  private final Level usual = root.getLevel();

  SecretWatch() {
    super("secrets", null, null, true, null);
  }

  boolean hasSeen(String text) {
    return seen.stream().anyMatch(line -> line.contains(text));
  }

  /** Runs a pipeline, looking at its plans and its failure too. */
  void run(Pipeline pipeline, StreamExecutionEnvironment env) throws Exception {
    try {
      seen.add(pipeline.explain() + pipeline.explainAsMermaid());
      try (PipelineRun run = pipeline.start()) {
        seen.add(
            Rig.CLUSTER
                    .getArchivedExecutionGraph(run.job().orElseThrow().getJobID())
                    .get()
                    .getPlan()
                    .getNodes()
                    .stream()
                    .map(node -> node.getDescription())
                    .toList()
                    .toString()
                + env.getConfiguration());
        run.awaitTermination();
      }
    } catch (Exception e) {
      seen.add(ExceptionUtils.stringifyException(e));
      throw e;
    }
  }

  @Override
  public void append(LogEvent event) {
    // The broker in this JVM is not the sink, and may say what it likes.
    if (!event.getThreadName().contains("data-plane")) {
      seen.add(
          event.getLoggerName()
              + " "
              + event.getMessage().getFormattedMessage()
              + (event.getThrown() == null
                  ? ""
                  : ExceptionUtils.stringifyException(event.getThrown())));
    }
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    start();
    root.addAppender(this, Level.DEBUG, null);
    root.setLevel(Level.DEBUG);
    logs.updateLoggers();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    root.removeAppender(getName());
    root.setLevel(usual);
    logs.updateLoggers();
    assertThat(seen).isNotEmpty();
    assertThat(seen.stream().filter(text -> text.contains("SECRET"))).isEmpty();
  }
}
