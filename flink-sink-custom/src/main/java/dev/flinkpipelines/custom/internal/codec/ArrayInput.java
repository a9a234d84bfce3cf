package dev.flinkpipelines.custom.internal.codec;

import org.apache.flink.core.memory.DataInputDeserializer;

/** An input whose bytes can also be looked at where they lie. */
public final class ArrayInput extends DataInputDeserializer {
  private static final long serialVersionUID = 1L;

  final byte[] bytes;

  public ArrayInput(byte[] bytes, int from) {
    super(bytes, from, bytes.length - from);
    this.bytes = bytes;
  }
}
