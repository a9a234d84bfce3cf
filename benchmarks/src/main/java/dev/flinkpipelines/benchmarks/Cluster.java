package dev.flinkpipelines.benchmarks;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.core.execution.PipelineExecutor;
import org.apache.flink.core.execution.PipelineExecutorFactory;
import org.apache.flink.core.execution.PipelineExecutorServiceLoader;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.minicluster.MiniClusterJobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.jspecify.annotations.Nullable;

/** One Flink cluster in this JVM for all runs, so that no run pays for starting it. */
final class Cluster {

  private static @Nullable MiniCluster cluster;

  private Cluster() {}

  static synchronized StreamExecutionEnvironment environment(Configuration settings) {
    MiniCluster running = cluster == null ? start() : cluster;
    cluster = running;
    settings.set(DeploymentOptions.TARGET, "shared").set(DeploymentOptions.ATTACHED, true);
    PipelineExecutor executor =
        (graph, _, classes) ->
            running
                .submitJob(withId((StreamGraph) graph))
                .thenApply(job ->
                    new MiniClusterJobClient(
                        job.getJobID(),
                        running,
                        classes,
                        MiniClusterJobClient.JobFinalizationBehavior.NOTHING));
    PipelineExecutorFactory factory =
        new PipelineExecutorFactory() {
          @Override
          public String getName() {
            return "shared";
          }

          @Override
          public boolean isCompatibleWith(Configuration unused) {
            return true;
          }

          @Override
          public PipelineExecutor getExecutor(Configuration unused) {
            return executor;
          }
        };
    return new StreamExecutionEnvironment(
        new PipelineExecutorServiceLoader() {
          @Override
          public PipelineExecutorFactory getExecutorFactory(Configuration unused) {
            return factory;
          }

          @Override
          public Stream<String> getExecutorNames() {
            return Stream.of(factory.getName());
          }
        },
        settings,
        Cluster.class.getClassLoader());
  }

  static void awaitRunning(JobID job) throws Exception {
    while (!isRunning(requireNonNull(cluster).getExecutionGraph(job).get())) {
      Thread.sleep(10);
    }
  }

  private static boolean isRunning(AccessExecutionGraph job) {
    return job.getState() == JobStatus.RUNNING
        && job.getAllVertices().values().stream()
            .allMatch(vertex ->
                Arrays.stream(vertex.getTaskVertices())
                    .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING));
  }

  /** Takes a checkpoint, and waits for it. */
  static void checkpoint(JobID job) throws Exception {
    requireNonNull(cluster).triggerCheckpoint(job).get();
  }

  private static StreamGraph withId(StreamGraph job) {
    job.setJobId(JobID.generate());
    return job;
  }

  private static MiniCluster start() {
    var settings =
        new Configuration()
            .set(RestOptions.BIND_PORT, "0")
            .set(RestOptions.BIND_ADDRESS, "127.0.0.1");
    var started =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(2)
                .build());
    try {
      started.start();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
    return started;
  }
}
