package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.failure.PipelineException;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Converts Java values to Flink's internal data structures. Flink's own converters turn a decimal
 * that overflows into null and know no enums, sets, UUIDs or offset times.
 */
public final class Converters {
  private Converters() {}

  /** Converts a value that is not null. */
  public interface Converter {
    Object convert(Object value);

    default @Nullable Object convertNullable(@Nullable Object value) {
      Object present = value instanceof Optional<?> optional ? optional.orElse(null) : value;
      return present == null ? null : convert(present);
    }
  }

  public static Converter of(LogicalType type, String path) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> exactly(Boolean.class, type, path);
      case TINYINT -> exactly(Byte.class, type, path);
      case SMALLINT -> exactly(Short.class, type, path);
      case INTEGER -> exactly(Integer.class, type, path);
      case BIGINT -> exactly(Long.class, type, path);
      case FLOAT -> exactly(Float.class, type, path);
      case DOUBLE -> exactly(Double.class, type, path);
      case VARBINARY -> exactly(byte[].class, type, path);
      case VARCHAR -> Converters::text;
      case DECIMAL -> value -> decimal(value, (DecimalType) type, path);
      case DATE -> value -> date(value, type, path);
      case TIMESTAMP_WITHOUT_TIME_ZONE -> value -> wallClock(value, type, path);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> value -> instant(value, type, path);
      case VARIANT -> value -> Documents.toVariant(value, path);
      case NULL -> value -> value;
      case ARRAY -> array((ArrayType) type, path);
      case MAP -> map((MapType) type, path);
      case ROW -> new StructConverter((RowType) type, path);
      default -> throw new IllegalArgumentException("Not a column type: " + type);
    };
  }

  private static Converter exactly(Class<?> expected, LogicalType type, String path) {
    return value -> {
      if (value.getClass() != expected) {
        throw mismatch(value, type, path);
      }
      return value;
    };
  }

  private static Object text(Object value) {
    if (value instanceof String string) {
      return StringData.fromString(string);
    } else if (value instanceof byte[] utf8) {
      return StringData.fromBytes(utf8);
    }
    return StringData.fromString(
        value instanceof Enum<?> constant ? constant.name() : value.toString());
  }

  private static Object decimal(Object value, DecimalType type, String path) {
    BigDecimal number =
        switch (value) {
          case BigDecimal decimal -> decimal;
          case BigInteger integer -> new BigDecimal(integer);
          case DecimalData decimal -> decimal.toBigDecimal();
          default -> throw mismatch(value, type, path);
        };
    return Decimals.fit(number, type.getPrecision(), type.getScale(), path);
  }

  private static Object date(Object value, LogicalType type, String path) {
    return switch (value) {
      case LocalDate date -> {
        long day = date.toEpochDay();
        if (day != (int) day) {
          throw outOfRange(type, path);
        }
        yield (int) day;
      }
      case java.sql.Date date -> date(date.toLocalDate(), type, path);
      case Integer _ -> value;
      default -> throw mismatch(value, type, path);
    };
  }

  private static Object wallClock(Object value, LogicalType type, String path) {
    return switch (value) {
      case LocalDateTime time ->
          timestamp(
              time.toEpochSecond(ZoneOffset.UTC), time.get(ChronoField.NANO_OF_SECOND), type, path);
      case java.sql.Timestamp time -> wallClock(time.toLocalDateTime(), type, path);
      case TimestampData _ -> value;
      default -> throw mismatch(value, type, path);
    };
  }

  @SuppressWarnings({"JavaUtilDate", "JavaInstantGetSecondsGetNano"})
  private static Object instant(Object value, LogicalType type, String path) {
    return switch (value) {
      case Instant instant -> timestamp(instant.getEpochSecond(), instant.getNano(), type, path);
      case OffsetDateTime time -> instant(time.toInstant(), type, path);
      case ZonedDateTime time -> instant(time.toInstant(), type, path);
      case java.sql.Timestamp time -> instant(time.toInstant(), type, path);
      case java.util.Date date -> instant(Instant.ofEpochMilli(date.getTime()), type, path);
      case TimestampData _ -> value;
      default -> throw mismatch(value, type, path);
    };
  }

  private static TimestampData timestamp(long seconds, int nanos, LogicalType type, String path) {
    if (Math.abs(seconds) >= Long.MAX_VALUE / 1_000_000) {
      throw outOfRange(type, path);
    }
    return TimestampData.fromEpochMillis(seconds * 1000 + nanos / 1_000_000, nanos % 1_000_000);
  }

  private static Converter array(ArrayType type, String path) {
    Converter element = of(type.getElementType(), path);
    return value -> {
      if (value instanceof ArrayData) {
        return value;
      }
      @Nullable Object[] elements;
      if (value instanceof Collection<?> collection) {
        elements = collection.toArray(new Object[0]);
      } else if (value.getClass().isArray()) {
        elements = new Object[Array.getLength(value)];
        Arrays.setAll(elements, i -> Array.get(value, i));
      } else {
        throw mismatch(value, type, path);
      }
      for (int i = 0; i < elements.length; i++) {
        elements[i] = element.convertNullable(elements[i]);
      }
      return new GenericArrayData(elements);
    };
  }

  private static Converter map(MapType type, String path) {
    Converter keys = array(new ArrayType(type.getKeyType()), path);
    Converter values = array(new ArrayType(type.getValueType()), path);
    return value -> {
      if (value instanceof Map<?, ?> map) {
        return new Entries(
            (ArrayData) keys.convert(map.keySet()), (ArrayData) values.convert(map.values()));
      } else if (value instanceof MapData) {
        return value;
      }
      throw mismatch(value, type, path);
    };
  }

  static PipelineException mismatch(Object value, LogicalType type, String path) {
    return new PipelineException(
        "column '%s' is declared as %s but holds a %s."
            .formatted(path, type, value.getClass().getName()));
  }

  private static PipelineException outOfRange(LogicalType type, String path) {
    return new PipelineException(
        "a value of column '%s' is outside the range of %s.".formatted(path, type));
  }
}
