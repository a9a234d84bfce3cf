package dev.flinkpipelines.internal.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Variants;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.variant.Variant;
import org.apache.flink.types.variant.VariantTypeException;

/** Writes a variant as plain JSON, with its scalars spelled as those of columns are. */
public final class VariantJson {
  private final ByteSink out;
  private final JsonText json;
  private final IsoTimes times;

  VariantJson(ByteSink out, JsonText json, IsoTimes times) {
    this.out = out;
    this.json = json;
    this.times = times;
  }

  /** Returns a string as it is, and anything else as its JSON without enclosing quotes. */
  public static String text(Variant variant) {
    var out = new ByteSink();
    try {
      if (variant.getType() == Variant.Type.STRING) {
        return variant.getString();
      }
      new VariantJson(out, new JsonText(out), new IsoTimes(out)).write(variant, 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (VariantTypeException e) {
      throw unreadable(e);
    }
    int quotes = out.array()[0] == '"' ? 1 : 0;
    return new String(out.array(), quotes, out.size() - 2 * quotes, UTF_8);
  }

  void write(Variant variant) {
    try {
      write(variant, 0);
    } catch (VariantTypeException e) {
      throw unreadable(e);
    }
  }

  private static PipelineException unreadable(VariantTypeException failure) {
    return new PipelineException("a variant holds a value that Flink cannot read.", failure);
  }

  private void write(Variant variant, int depth) {
    if (depth > Variants.MAX_DEPTH) {
      throw new PipelineException("a variant has more than " + Variants.MAX_DEPTH + " levels.");
    }
    int start = out.size();
    switch (variant.getType()) {
      case OBJECT -> {
        for (String name : variant.getFieldNames()) {
          out.write(',');
          json.string(name);
          out.write(':');
          write(variant.getField(name), depth + 1);
        }
        json.enclose(start, '{', '}');
      }
      case ARRAY -> {
        for (int i = 0; i < variant.getArraySize(); i++) {
          out.write(',');
          write(variant.getElement(i), depth + 1);
        }
        json.enclose(start, '[', ']');
      }
      case STRING -> json.string(variant.getString());
      case TINYINT, SMALLINT, INT, BIGINT -> json.number(((Number) variant.get()).longValue());
      case FLOAT -> json.number(variant.getFloat());
      case DOUBLE -> json.number(variant.getDouble());
      case DECIMAL -> out.write(variant.getDecimal().toPlainString().getBytes(UTF_8));
      case NULL, BOOLEAN -> out.write(String.valueOf(variant.get()).getBytes(UTF_8));
      case BYTES -> json.binary(variant.getBytes());
      case DATE -> json.string(variant.getDate().toString());
      case TIMESTAMP -> time(TimestampData.fromLocalDateTime(variant.getDateTime()), false);
      case TIMESTAMP_LTZ -> time(TimestampData.fromInstant(variant.getInstant()), true);
    }
  }

  private void time(TimestampData time, boolean zoned) {
    out.write('"');
    times.timestamp(time, zoned);
    out.write('"');
  }
}
