package dev.flinkpipelines.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.flinkpipelines.internal.commit.EpochFormat;
import dev.flinkpipelines.spi.SinkFormat;
import dev.flinkpipelines.testing.job.Interceptor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

  /** Not marked public, but small helpers or parts of Flink's public signatures. */
  private static final String STABLE =
      "org\\.apache\\.flink\\.(util\\..*|api\\.dag\\.Transformation|table\\.types\\..*|.*Serializer|.*(StreamRecord|StreamingRuntimeContext|ProcessingTimeService|TriggerResult|InitContext|Deadline|Counter)|core\\.(io|memory)\\..*)";

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(location ->
              location.contains("/flink-pipelines-") || location.contains("/flink-sink-"))
          .importPackages("dev.flinkpipelines");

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
        .resideOutsideOfPackages("dev.flinkpipelines.kafka..", "dev.flinkpipelines.eventhubs..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.kafka..", "dev.flinkpipelines.kafka..")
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
            Stream.of(SinkFormat.class.getMethods())
                .filter(method -> !method.isSynthetic())
                .map(Method::getName))
        .isSubsetOf(
            Stream.of(Interceptor.class, EpochFormat.class)
                .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                .map(Method::getName)
                .toList());
  }

  /**
   * The API hands its work to the internals, and those use its types, so each side stands alone.
   */
  @Test
  void packagesDoNotDependOnEachOther() {
    for (boolean internal : List.of(true, false)) {
      slices()
          .matching("dev.(**)")
          .should()
          .beFreeOfCycles()
          .check(
              PRODUCT.that(
                  DescribedPredicate.describe("one side", type -> isInternal(type) == internal)));
    }
  }

  private static boolean isInternal(JavaClass type) {
    return type.getName().matches("dev\\.flinkpipelines\\.(.*\\.)?internal\\..*");
  }

  private static boolean isVisible(Set<JavaModifier> modifiers) {
    return modifiers.contains(JavaModifier.PUBLIC) || modifiers.contains(JavaModifier.PROTECTED);
  }

  private static Stream<JavaClass> api() {
    return PRODUCT.stream().filter(type -> !isInternal(type) && isVisible(type.getModifiers()));
  }

  @Test
  void theApiIsSmall() {
    assertThat(api().map(JavaClass::getName)).hasSizeBetween(30, 60);
  }

  @Test
  void noSignatureOfTheApiShowsAnInternalType() {
    for (JavaClass type : api().toList()) {
      List<JavaType> shown = new ArrayList<>(type.getInterfaces());
      shown.addAll(type.getTypeParameters());
      type.getSuperclass().ifPresent(shown::add);
      assertThat(
              Stream.concat(
                  shown.stream().flatMap(part -> part.getAllInvolvedRawTypes().stream()),
                  type.getMembers().stream()
                      .filter(member -> isVisible(member.getModifiers()))
                      .flatMap(member -> member.getAllInvolvedRawTypes().stream())))
          .as(type.getName())
          .noneMatch(ArchitectureTest::isInternal);
    }
  }

  /** Returns each use of a type that passes a test, outside the packages of adapters. */
  private static Stream<String> usesOutside(String adapters, Predicate<JavaClass> test) {
    return PRODUCT.stream()
        .filter(own -> !own.getPackageName().matches(adapters))
        .flatMap(own -> own.getDirectDependenciesFromSelf().stream())
        .filter(use -> test.test(use.getTargetClass().getBaseComponentType()))
        .map(
            use -> use.getOriginClass().getSimpleName() + " uses " + use.getTargetClass().getName())
        .distinct();
  }

  private static boolean isMarked(JavaClass type, String annotations) {
    return type.getAnnotations().stream()
            .anyMatch(mark -> mark.getRawType().getSimpleName().matches(annotations))
        || type.getEnclosingClass().filter(outer -> isMarked(outer, annotations)).isPresent();
  }

  /** What Flink does not mark as public is internal, whether it says so or not. */
  @Test
  void flinksInternalsAreConfined() {
    assertThat(
            usesOutside(
                ".*\\.internal\\.flink",
                used ->
                    used.getName().startsWith("org.apache.flink.")
                        && !used.getName().matches(STABLE)
                        && !isMarked(used, "Public|PublicEvolving|Experimental")))
        // Only an annotation on the exception itself tells Flink not to restart.
        .containsOnly(
            "PipelineException uses org.apache.flink.runtime.throwable.ThrowableAnnotation",
            "PipelineException uses org.apache.flink.runtime.throwable.ThrowableType");
  }

  @Test
  void theInternalsOfKernelAndHadoopAreConfined() {
    assertThat(
            usesOutside(
                ".*\\.table\\.adapter",
                used ->
                    used.getName().matches("io\\.delta\\.kernel\\.(defaults\\.)?internal\\..*")
                        || (used.getName().startsWith("org.apache.hadoop.")
                            && isMarked(used, "Private|LimitedPrivate"))))
        .isEmpty();
  }
}
