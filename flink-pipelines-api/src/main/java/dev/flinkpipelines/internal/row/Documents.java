package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Variants;
import java.lang.reflect.Array;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.api.java.typeutils.MapTypeInfo;
import org.apache.flink.types.variant.Variant;
import org.apache.flink.types.variant.VariantTypeException;
import org.jspecify.annotations.Nullable;

/**
 * Values without a schema: Flink's variants, Jackson's trees and maps of any objects. Their column
 * is VARIANT.
 */
public final class Documents {
  private Documents() {}

  /** Returns whether a field's declaration stands for a document. */
  public static boolean isDocument(Type type) {
    return switch (type) {
      case Class<?> plain ->
          Variant.class.isAssignableFrom(plain)
              || Map.class.isAssignableFrom(plain)
              || JsonNodes.isNode(plain);
      case ParameterizedType generic
          when generic.getRawType() instanceof Class<?> raw && Map.class.isAssignableFrom(raw) ->
          generic.getActualTypeArguments().length == 2
              && holdsAnything(
                  generic.getActualTypeArguments()[0], generic.getActualTypeArguments()[1]);
      default -> false;
    };
  }

  public static boolean isDocument(MapTypeInfo<?, ?> map) {
    return holdsAnything(
        map.getKeyTypeInfo().getTypeClass(), map.getValueTypeInfo().getTypeClass());
  }

  private static boolean holdsAnything(Type key, Type value) {
    return bound(key) instanceof Class<?> keys
        && keys.isAssignableFrom(String.class)
        && bound(value) == Object.class;
  }

  private static Type bound(Type type) {
    return type instanceof WildcardType wildcard ? wildcard.getUpperBounds()[0] : type;
  }

  static Variant toVariant(Object document, String column) {
    try {
      return document instanceof Variant variant
          ? variant
          : Variants.encode(document, Documents::simplify);
    } catch (IllegalArgumentException e) {
      throw new PipelineException(
          "a value of column '%s' has %s, which VARIANT cannot hold."
              .formatted(column, e.getMessage()));
    }
  }

  @SuppressWarnings("JavaUtilDate")
  private static @Nullable Object simplify(@Nullable Object value) {
    return switch (value) {
      case null -> null;
      case String _,
          Boolean _,
          Integer _,
          Long _,
          Double _,
          Float _,
          Short _,
          Byte _,
          BigDecimal _,
          byte[] _,
          Collection<?> _,
          LocalDate _,
          LocalDateTime _,
          Instant _ ->
          value;
      case Map<?, ?> map -> withKeysOfText(map);
      case Optional<?> optional -> simplify(optional.orElse(null));
      case Variant variant -> toJava(variant, true);
      case BigInteger number -> new BigDecimal(number);
      case OffsetDateTime time -> time.toInstant();
      case ZonedDateTime time -> time.toInstant();
      case java.sql.Date date -> date.toLocalDate();
      case java.sql.Time time -> time.toLocalTime().toString();
      case java.util.Date time -> time.toInstant();
      case Enum<?> constant -> constant.name();
      case Record _ -> ObjectFields.visibleValues(value);
      case Object _ when value.getClass().isArray() ->
          IntStream.range(0, Array.getLength(value)).mapToObj(i -> Array.get(value, i)).toList();
      case Object _ when JsonNodes.isNode(value.getClass()) -> simplify(JsonNodes.toJava(value));
      case CharSequence _, ZoneId _ -> value.toString();
      case Object _ when SingleTypes.of(value.getClass()).isPresent() -> value.toString();
      default -> throw new IllegalArgumentException("a " + value.getClass().getName());
    };
  }

  private static Map<?, ?> withKeysOfText(Map<?, ?> map) {
    if (map.keySet().stream().allMatch(String.class::isInstance)) {
      return map;
    }
    Map<String, @Nullable Object> renamed = new HashMap<>();
    map.forEach((key, value) -> {
      Object name = simplify(key);
      if (!(name instanceof String
          || name instanceof Number
          || name instanceof Boolean
          || name instanceof Temporal)) {
        throw new IllegalArgumentException("a key that is null or no single value");
      }
      renamed.put(name.toString(), value);
    });
    if (renamed.size() < map.size()) {
      throw new IllegalArgumentException("two keys of the same text");
    }
    return renamed;
  }

  /** Returns what reads a column's variants as one of the classes of documents. */
  public static UnaryOperator<Object> reader(Class<?> type, String column) {
    boolean isNode = JsonNodes.isNode(type);
    return variant -> {
      Object document;
      try {
        document =
            isNode
                ? JsonNodes.of(type, toJava((Variant) variant, false))
                : toJava((Variant) variant, true);
      } catch (IllegalArgumentException | VariantTypeException _) {
        document = null;
      }
      if (document == null || !type.isInstance(document)) {
        throw new PipelineException(
            "a value of column '%s' cannot be read as %s. Read the column as a Variant."
                .formatted(column, type.getSimpleName()));
      }
      return document;
    };
  }

  private static @Nullable Object toJava(Variant variant, boolean keepsTimes) {
    return toJava(variant, keepsTimes, 0);
  }

  /** Whole numbers come back as a JSON parser gives them: as {@code Integer} if they fit. */
  private static @Nullable Object toJava(Variant variant, boolean keepsTimes, int depth) {
    if (depth > Variants.MAX_DEPTH) {
      throw new IllegalArgumentException("more than " + Variants.MAX_DEPTH + " levels");
    }
    return switch (variant.getType()) {
      case OBJECT -> {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        variant
            .getFieldNames()
            .forEach(
                name -> fields.put(name, toJava(variant.getField(name), keepsTimes, depth + 1)));
        yield fields;
      }
      case ARRAY -> {
        List<@Nullable Object> elements = new ArrayList<>();
        for (int i = 0; i < variant.getArraySize(); i++) {
          elements.add(toJava(variant.getElement(i), keepsTimes, depth + 1));
        }
        yield elements;
      }
      case TINYINT, SMALLINT -> ((Number) variant.get()).intValue();
      case DATE, TIMESTAMP, TIMESTAMP_LTZ -> keepsTimes ? variant.get() : VariantJson.text(variant);
      default -> variant.get();
    };
  }
}
