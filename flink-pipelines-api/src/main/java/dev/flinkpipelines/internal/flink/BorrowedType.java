package dev.flinkpipelines.internal.flink;

import java.io.IOException;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.jspecify.annotations.Nullable;

/**
 * A type whose elements pass between chained operators without being copied.
 *
 * <p>Unless object reuse is on, Flink deep-copies each element with the receiver's serializer, in
 * case the receiver keeps or changes it. That can cost more than writing the row, and turning reuse
 * on for the whole job is the user's decision. Operators that only read take this type instead.
 */
public final class BorrowedType<T> extends TypeInformation<T> {
  private static final long serialVersionUID = 1L;

  private final TypeInformation<T> type;

  public BorrowedType(TypeInformation<T> type) {
    this.type = type;
  }

  /**
   * Retypes a stream for one consumer. A partitioning with no partitioner leaves the edge as it
   * was.
   */
  public static <T> DataStream<T> lend(DataStream<T> stream) {
    var retyped = new PartitionTransformation<>(stream.getTransformation(), null);
    retyped.setOutputType(new BorrowedType<>(stream.getType()));
    return new DataStream<>(stream.getExecutionEnvironment(), retyped);
  }

  /**
   * Retypes a step for all its consumers. Flink's setter refuses a type that has been looked at.
   */
  public static void lendToAll(Transformation<?> step) {
    Fields.write(step, "outputType", new BorrowedType<>(step.getOutputType()));
  }

  @Override
  public TypeSerializer<T> createSerializer(SerializerConfig config) {
    return new Serializer<>(type.createSerializer(config));
  }

  @Override
  public boolean isBasicType() {
    return false;
  }

  @Override
  public boolean isTupleType() {
    return false;
  }

  @Override
  public int getArity() {
    return 1;
  }

  @Override
  public int getTotalFields() {
    return 1;
  }

  @Override
  public Class<T> getTypeClass() {
    return type.getTypeClass();
  }

  @Override
  public boolean isKeyType() {
    return false;
  }

  @Override
  public String toString() {
    return type.toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof BorrowedType<?> borrowed && type.equals(borrowed.type);
  }

  @Override
  public int hashCode() {
    return type.hashCode();
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof BorrowedType;
  }

  private static final class Serializer<T> extends TypeSerializer<T> {
    private static final long serialVersionUID = 1L;

    private final TypeSerializer<T> wire;

    Serializer(TypeSerializer<T> wire) {
      this.wire = wire;
    }

    @Override
    public T copy(T from) {
      return from;
    }

    @Override
    public T copy(T from, T reuse) {
      return from;
    }

    @Override
    public void copy(DataInputView source, DataOutputView target) throws IOException {
      wire.copy(source, target);
    }

    @Override
    public boolean isImmutableType() {
      return wire.isImmutableType();
    }

    @Override
    public TypeSerializer<T> duplicate() {
      return new Serializer<>(wire.duplicate());
    }

    @Override
    public T createInstance() {
      return wire.createInstance();
    }

    @Override
    public int getLength() {
      return wire.getLength();
    }

    @Override
    public void serialize(T record, DataOutputView target) throws IOException {
      wire.serialize(record, target);
    }

    @Override
    public T deserialize(DataInputView source) throws IOException {
      return wire.deserialize(source);
    }

    @Override
    public T deserialize(T reuse, DataInputView source) throws IOException {
      return wire.deserialize(reuse, source);
    }

    @Override
    public TypeSerializerSnapshot<T> snapshotConfiguration() {
      return wire.snapshotConfiguration();
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Serializer<?> serializer && wire.equals(serializer.wire);
    }

    @Override
    public int hashCode() {
      return wire.hashCode();
    }
  }
}
