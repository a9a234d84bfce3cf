package dev.flinkpipelines.internal.trigger;

import dev.flinkpipelines.internal.source.SourceAdapter;
import java.util.Optional;
import org.apache.commons.lang3.ClassUtils;
import org.apache.flink.api.connector.source.Source;

/** Bounds Flink's file source, whether it monitors its folders or not. */
public final class FileAdapter implements SourceAdapter {
  /** It is known by name, since a job without such a source may lack the class. */
  private static final String BASE = "org.apache.flink.connector.file.src.AbstractFileSource";

  @Override
  public <T> Optional<Source<T, ?, ?>> untilNow(Source<T, ?, ?> source) {
    return ClassUtils.getAllSuperclasses(source.getClass()).stream()
            .map(Class::getName)
            .anyMatch(BASE::equals)
        ? Optional.of(FilesUntilNow.of(source))
        : Optional.empty();
  }
}
