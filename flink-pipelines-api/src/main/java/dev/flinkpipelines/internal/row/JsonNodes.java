package dev.flinkpipelines.internal.row;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Converts Jackson's trees to maps and lists, and back. Each tree goes through the mapper of its
 * own Jackson, be that 2, 3 or Flink's shaded copy, so none of them is a dependency.
 */
final class JsonNodes {

  /** A {@code ClassValue} would tie the job's class loader to Flink's own nodes. */
  private static final Map<Class<?>, Mapper> MAPPERS = new ConcurrentHashMap<>();

  private record Mapper(Object instance, Method toJava, Method toTree) {
    static Mapper beside(Class<?> node) {
      try {
        Class<?> type =
            Class.forName(node.getPackageName() + ".ObjectMapper", true, node.getClassLoader());
        return new Mapper(
            type.getConstructor().newInstance(),
            type.getMethod("convertValue", Object.class, Class.class),
            type.getMethod("valueToTree", Object.class));
      } catch (ReflectiveOperationException e) {
        throw new LinkageError(e.getMessage(), e);
      }
    }

    Object call(Method method, @Nullable Object... arguments) {
      try {
        return method.invoke(instance, arguments);
      } catch (ReflectiveOperationException _) {
        throw new IllegalArgumentException("a tree that Jackson cannot convert");
      }
    }
  }

  private JsonNodes() {}

  static boolean isNode(Class<?> type) {
    return baseOf(type) != null;
  }

  private static @Nullable Class<?> baseOf(@Nullable Class<?> type) {
    return type == null || type.getName().endsWith(".databind.JsonNode")
        ? type
        : baseOf(type.getSuperclass());
  }

  private static Mapper mapperOf(Class<?> node) {
    return MAPPERS.computeIfAbsent(requireNonNull(baseOf(node)), Mapper::beside);
  }

  static @Nullable Object toJava(Object node) {
    Mapper mapper = mapperOf(node.getClass());
    return mapper.call(mapper.toJava(), node, Object.class);
  }

  static Object of(Class<?> node, @Nullable Object value) {
    Mapper mapper = mapperOf(node);
    return mapper.call(mapper.toTree(), new @Nullable Object[] {value});
  }
}
