package dev.flinkpipelines.internal.flink;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Map;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.flink.types.variant.BinaryVariantInternalBuilder;
import org.apache.flink.types.variant.BinaryVariantInternalBuilder.FieldEntry;
import org.apache.flink.types.variant.Variant;
import org.apache.flink.types.variant.VariantTypeException;
import org.jspecify.annotations.Nullable;

/** Builds Flink's variants and takes them apart. Their two parts are encoded as Parquet's are. */
public final class Variants {
  public static final int MAX_DEPTH = 200;
  private static final int MAX_DIGITS = 38;

  private final BinaryVariantInternalBuilder builder = new BinaryVariantInternalBuilder(false);
  private final Simplifier simplifier;

  /** Turns any value into a map with keys of text, a collection, a scalar of a variant, or null. */
  public interface Simplifier {
    @Nullable Object simplify(@Nullable Object value);
  }

  private Variants(Simplifier simplifier) {
    this.simplifier = simplifier;
  }

  public static Variant of(byte[] value, byte[] metadata) {
    return new BinaryVariant(value, metadata);
  }

  /**
   * Encodes a tree. Equal trees give equal bytes, in whatever order their maps are.
   *
   * @throws IllegalArgumentException with words for what a variant cannot hold
   */
  public static Variant encode(Object tree, Simplifier simplifier) {
    var variants = new Variants(simplifier);
    try {
      variants.append(tree, 0);
      return variants.builder.build();
    } catch (VariantTypeException _) {
      throw new IllegalArgumentException("more than 16 MB");
    } catch (ArithmeticException _) {
      throw new IllegalArgumentException("a date or time that is out of range");
    }
  }

  public static byte[] valueOf(Variant variant) {
    return ((BinaryVariant) variant).getValue();
  }

  public static byte[] metadataOf(Variant variant) {
    return ((BinaryVariant) variant).getMetadata();
  }

  private void append(@Nullable Object given, int depth) {
    if (depth > MAX_DEPTH) {
      throw new IllegalArgumentException("more than " + MAX_DEPTH + " levels");
    }
    int start = builder.getWritePos();
    switch (simplifier.simplify(given)) {
      case null -> builder.appendNull();
      case String text -> builder.appendString(text);
      case Boolean truth -> builder.appendBoolean(truth);
      case Float number -> builder.appendFloat(number);
      case Double number -> builder.appendDouble(number);
      case BigDecimal number -> append(number);
      case Number whole -> builder.appendNumeric(whole.longValue());
      case byte[] bytes -> builder.appendBinary(bytes);
      case LocalDate date -> builder.appendDate(Math.toIntExact(date.toEpochDay()));
      case Instant instant -> builder.appendTimestampLtz(micros(instant));
      case LocalDateTime time -> builder.appendTimestamp(micros(time.toInstant(ZoneOffset.UTC)));
      case Collection<?> elements -> {
        var offsets = new ArrayList<Integer>();
        for (Object element : elements) {
          offsets.add(builder.getWritePos() - start);
          append(element, depth + 1);
        }
        builder.finishWritingArray(start, offsets);
      }
      case Map<?, ?> object -> {
        var fields = new ArrayList<FieldEntry>();
        for (String name : object.keySet().stream().map(String.class::cast).sorted().toList()) {
          fields.add(new FieldEntry(name, builder.addKey(name), builder.getWritePos() - start));
          append(object.get(name), depth + 1);
        }
        builder.finishWritingObject(start, fields);
      }
      case Object other -> throw new IllegalArgumentException("a " + other.getClass().getName());
    }
  }

  private void append(BigDecimal number) {
    if ((long) number.precision() - Math.min(number.scale(), 0) <= MAX_DIGITS
        && number.scale() <= MAX_DIGITS) {
      builder.appendDecimal(number.setScale(Math.max(number.scale(), 0)));
    } else if (Double.isFinite(number.doubleValue())
        && BigDecimal.valueOf(number.doubleValue()).compareTo(number) == 0) {
      builder.appendDouble(number.doubleValue());
    } else {
      throw new IllegalArgumentException("a number of more than " + MAX_DIGITS + " digits");
    }
  }

  private static long micros(Instant instant) {
    return ChronoUnit.MICROS.between(Instant.EPOCH, instant.truncatedTo(ChronoUnit.MICROS));
  }
}
