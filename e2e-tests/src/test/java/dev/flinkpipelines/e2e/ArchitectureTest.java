package dev.flinkpipelines.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.flinkpipelines.commit.EpochFormat;
import dev.flinkpipelines.spi.SinkFormat;
import dev.flinkpipelines.testing.job.ForwardingFormat;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  /** Marked internal, but small helpers or part of public signatures. */
  private static final String STABLE =
      "org\\.apache\\.flink\\.(util\\..*|api\\.dag\\.Transformation|table\\.types\\..*|.*Serializer|.*(StreamRecord|StreamingRuntimeContext|InitContext|Deadline|Counter)|core\\.(io|memory)\\..*)";

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(location ->
              location.contains("/flink-pipelines-") || location.contains("/flink-sink-"))
          .importPackages("dev.flinkpipelines");

  @Test
  void packagesDoNotDependOnEachOther() {
    slices().matching("dev.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void aLibraryStaysInItsModule() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.flinkpipelines.delta..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "io.delta..",
            "org.apache.hadoop..",
            "org.apache.parquet..",
            "dev.flinkpipelines.delta..")
        .check(PRODUCT);
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.flinkpipelines.kafka..", "dev.flinkpipelines.eventhubs")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.kafka..", "dev.flinkpipelines.kafka..")
        .check(PRODUCT);
  }

  @Test
  void kernelsInternalsAreConfined() {
    noClasses()
        .that()
        .haveNameNotMatching(".*\\.(KernelInternals|TableFile)(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.delta.kernel.internal..")
        .check(PRODUCT);
  }

  /** These are the packages of the client's Javadoc that we need. */
  @Test
  void onlyThePublicApiOfKafkasClientIsUsed() {
    assertThat(
            PRODUCT.stream()
                .flatMap(own -> own.getDirectDependenciesFromSelf().stream())
                .map(used -> used.getTargetClass().getPackageName())
                .filter(used -> used.startsWith("org.apache.kafka."))
                .map(used -> used.substring("org.apache.kafka.".length())))
        .containsOnly(
            "clients.admin",
            "clients.consumer",
            "clients.producer",
            "common",
            "common.config",
            "common.errors",
            "common.header",
            "common.security.auth",
            "common.security.oauthbearer",
            "common.security.plain",
            "common.serialization");
  }

  @Test
  void theTestsWrappersLeaveAFormatsTopologyAlone() {
    assertThat(
            Stream.of(SinkFormat.class.getDeclaredMethods())
                .filter(method -> !method.isSynthetic())
                .map(Method::getName))
        .isSubsetOf(
            Stream.of(ForwardingFormat.class, EpochFormat.class)
                .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                .map(Method::getName)
                .toList());
  }

  /** A Flink upgrade may break these classes, so their list is kept in the open. */
  @Test
  void flinksInternalsAreConfined() {
    assertThat(
            PRODUCT.stream()
                .filter(own ->
                    own.getDirectDependenciesFromSelf().stream()
                        .map(Dependency::getTargetClass)
                        .anyMatch(used ->
                            used.isAnnotatedWith(Internal.class)
                                && !used.getName().matches(STABLE)))
                .map(own -> own.getName().replaceAll(".*\\.|\\$.*", "")))
        .containsOnly(
            // They reach into the running task.
            "AsyncOperator",
            "ForeachOperator",
            "FlowGate",
            "BackgroundWork",
            "CheckpointRules",
            "CommitOperator",
            "FlowRecorder",
            "WriterOperator",
            "TaskSettings",
            // They shape or read the job's graph.
            "BorrowedType",
            "GraphCompiler",
            "Commits",
            "FlowAttachment",
            "FormatTableSink",
            "TableFlows",
            "Topology",
            "Branches",
            "QueryOrder",
            "Step",
            "Lineage",
            // They read binary rows in place.
            "ByteSink",
            "HeapRows",
            // They wrap the Kafka connector.
            "CommitMarks",
            "ExactlyOnceSink",
            "RecordWriter",
            "StrictCommitter",
            "WriterContext");
  }
}
