package dev.flinkpipelines.internal.row;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * A loop over a class's fields as method handles. The JIT compiles each handle as one method, in
 * which every field is read or set as if by hand.
 */
public final class Unrolled {
  /** The JIT stops inlining in a larger method. */
  private static final int STEPS_A_HANDLE = 16;

  /**
   * Tasks share their loops, so that each is compiled once. A strong reference from one of Flink's
   * tuples would keep a finished job's classes alive.
   */
  private static final ClassValue<Map<List<?>, WeakReference<MethodHandle[]>>> IN_USE =
      new ClassValue<>() {
        @Override
        protected Map<List<?>, WeakReference<MethodHandle[]>> computeValue(Class<?> owner) {
          return new HashMap<>();
        }
      };

  /** Makes the step for one field. If a loop has several, they have one type and return nothing. */
  public interface Step {
    MethodHandle make(int index) throws ReflectiveOperationException;
  }

  private Unrolled() {}

  /**
   * Returns handles to call one after the other.
   *
   * @param key tells this loop from all others over the class, by the JDK's values alone
   */
  public static MethodHandle[] of(Class<?> owner, List<?> key, int count, Step step) {
    return shared(
        owner,
        key,
        () ->
            IntStream.iterate(0, from -> from < count, from -> from + STEPS_A_HANDLE)
                .mapToObj(from -> inOrder(from, Math.min(count, from + STEPS_A_HANDLE), step))
                .toArray(MethodHandle[]::new));
  }

  private static MethodHandle[] shared(Class<?> owner, List<?> key, Supplier<MethodHandle[]> make) {
    Map<List<?>, WeakReference<MethodHandle[]>> loops = IN_USE.get(owner);
    synchronized (loops) {
      WeakReference<MethodHandle[]> known = loops.get(key);
      MethodHandle[] loop = known == null ? null : known.get();
      if (loop == null) {
        loop = make.get();
        loops.put(key, new WeakReference<>(loop));
      }
      return loop;
    }
  }

  private static MethodHandle inOrder(int from, int to, Step step) {
    if (to - from > 1) {
      int middle = (from + to) / 2;
      return MethodHandles.foldArguments(inOrder(middle, to, step), inOrder(from, middle, step));
    }
    try {
      return step.make(from);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
