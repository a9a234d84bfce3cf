package dev.flinkpipelines.custom.internal.codec;

import static java.lang.invoke.MethodType.methodType;

import dev.flinkpipelines.internal.flink.Serializers;
import dev.flinkpipelines.internal.row.ObjectMaker;
import dev.flinkpipelines.internal.row.Unrolled;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.java.typeutils.runtime.PojoSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * A record or POJO is a byte that says whether it is of a subclass, and then each field behind a
 * null flag.
 */
final class ObjectCodec implements Codec {
  private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
  private static final byte NO_SUBCLASS = 2;

  /** A method handle takes 254 words at most, of which a long is two. */
  private static final int MAX_COMPONENTS = 126;

  private final Class<?> type;
  private final Codec fallback;
  private final Codec[] fields;
  private final MethodHandle[] writers;
  private final ObjectMaker maker;
  private ArrayInput in = new ArrayInput(new byte[0], 0);

  private ObjectCodec(PojoSerializer<?> serializer) throws NoSuchMethodException {
    List<Field> declared = Serializers.fieldsOf(serializer);
    TypeSerializer<?>[] serializers = Serializers.ofFields(serializer);
    List<Boolean> arePlain =
        IntStream.range(0, serializers.length)
            .mapToObj(i -> isPlain(declared.get(i).getType(), serializers[i]))
            .toList();
    type = Serializers.classOf(serializer);
    fallback = Codec.delegatingTo(serializer);
    fields = Stream.of(serializers).map(Codec::of).toArray(Codec[]::new);
    writers =
        Unrolled.of(
            type,
            List.of("serialize", declared, arePlain),
            fields.length,
            i -> writer(declared.get(i), arePlain.get(i), i));
    maker =
        new ObjectMaker(type, declared, arePlain, i -> reader(declared.get(i), arePlain.get(i), i));
  }

  /** Returns nothing for a class that only Flink can make. */
  static Optional<Codec> of(PojoSerializer<?> serializer) {
    Class<?> type = Serializers.classOf(serializer);
    try {
      return Modifier.isAbstract(type.getModifiers())
              || (type.isRecord() && type.getRecordComponents().length > MAX_COMPONENTS)
          ? Optional.empty()
          : Optional.of(new ObjectCodec(serializer));
    } catch (NoSuchMethodException _) {
      return Optional.empty();
    }
  }

  /** Returns whether a field is written as {@link java.io.DataOutput} does it. */
  private static boolean isPlain(Class<?> field, TypeSerializer<?> serializer) {
    return field.isPrimitive()
        && serializer.getClass().getPackage().equals(LongSerializer.class.getPackage());
  }

  /** Returns a step that takes the object, the fields' codecs and the output. */
  private static MethodHandle writer(Field field, boolean isPlain, int index)
      throws ReflectiveOperationException {
    Class<?> value = isPlain ? field.getType() : Object.class;
    MethodHandle write;
    if (isPlain) {
      Class<?> argument =
          List.of(byte.class, short.class, char.class).contains(value) ? int.class : value;
      MethodHandle flag =
          MethodHandles.insertArguments(
              LOOKUP.findVirtual(
                  DataOutputSerializer.class,
                  "writeBoolean",
                  methodType(void.class, boolean.class)),
              1,
              false);
      write =
          MethodHandles.permuteArguments(
              MethodHandles.foldArguments(
                  LOOKUP.findVirtual(
                      DataOutputSerializer.class,
                      named("write", value),
                      methodType(void.class, argument)),
                  flag),
              methodType(void.class, argument, Codec[].class, DataOutputSerializer.class),
              2,
              0);
    } else {
      write =
          MethodHandles.insertArguments(
              LOOKUP.findStatic(
                  ObjectCodec.class,
                  "writeField",
                  methodType(
                      void.class,
                      int.class,
                      Object.class,
                      Codec[].class,
                      DataOutputSerializer.class)),
              0,
              index);
    }
    return MethodHandles.filterArguments(
        write,
        0,
        LOOKUP
            .unreflectGetter(field)
            .asType(methodType(write.type().parameterType(0), Object.class)));
  }

  /** Returns what takes this codec, and reads a field from its input. */
  private static MethodHandle reader(Field field, boolean isPlain, int index)
      throws ReflectiveOperationException {
    return isPlain
        ? MethodHandles.filterReturnValue(
            LOOKUP.findVirtual(ObjectCodec.class, "pastFlag", methodType(ArrayInput.class)),
            LOOKUP.findVirtual(
                ArrayInput.class, named("read", field.getType()), methodType(field.getType())))
        : MethodHandles.insertArguments(
            LOOKUP.findVirtual(ObjectCodec.class, "readField", methodType(Object.class, int.class)),
            1,
            index);
  }

  private static String named(String verb, Class<?> primitive) {
    return verb
        + Character.toUpperCase(primitive.getName().charAt(0))
        + primitive.getName().substring(1);
  }

  static void writeField(
      int index, @Nullable Object value, Codec[] fields, DataOutputSerializer out)
      throws IOException {
    out.writeBoolean(value == null);
    if (value != null) {
      fields[index].write(value, out);
    }
  }

  @Nullable Object readField(int index) throws IOException {
    return in.readBoolean() ? null : fields[index].read(in);
  }

  ArrayInput pastFlag() throws IOException {
    in.readBoolean();
    return in;
  }

  @Override
  public void write(Object value, DataOutputSerializer out) throws IOException {
    if (!type.isInstance(value) || value.getClass() != type) {
      fallback.write(value, out);
      return;
    }
    out.writeByte(NO_SUBCLASS);
    try {
      for (MethodHandle steps : writers) {
        steps.invokeExact(value, fields, out);
      }
    } catch (Throwable e) {
      ExceptionUtils.rethrowIOException(e);
    }
  }

  @Override
  public Object read(ArrayInput input) throws IOException {
    if (input.bytes[input.getPosition()] != NO_SUBCLASS) {
      return fallback.read(input);
    }
    in = input;
    in.readByte();
    try {
      return maker.make(this);
    } catch (RuntimeException | Error | IOException e) {
      throw e;
    } catch (Throwable e) {
      throw new IOException(e);
    }
  }
}
