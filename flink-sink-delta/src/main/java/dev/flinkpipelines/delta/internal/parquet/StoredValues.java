package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Decimals;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.temporal.JulianFields;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.parquet.column.Dictionary;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;

/**
 * Turns the values of one of a file's columns into Flink's internal form of the type that is
 * wanted.
 */
public final class StoredValues {
  private static final long MILLIS_PER_DAY = 86_400_000L;

  private final PrimitiveType stored;
  private final WantedField wanted;
  private final FileCalendar calendar;
  private final LongFunction<Object> numbers;
  private final Function<Binary, Object> binaries;

  /**
   * Chooses the conversion.
   *
   * @param decodesText whether strings will be used as Java's, and not as bytes
   * @throws PipelineException if there is none
   */
  StoredValues(
      PrimitiveType stored, WantedField wanted, FileCalendar calendar, boolean decodesText) {
    this.stored = stored;
    this.wanted = wanted;
    this.calendar = calendar;
    PrimitiveTypeName physical = stored.getPrimitiveTypeName();
    boolean isNumber = physical == PrimitiveTypeName.INT32 || physical == PrimitiveTypeName.INT64;
    boolean isBinary = physical.javaType == Binary.class;
    this.numbers = isNumber ? numbers() : Long::valueOf;
    this.binaries = isBinary ? binaries(decodesText) : Binary::copy;
    // BOOLEAN, FLOAT and DOUBLE have the same names in Parquet and in Flink.
    if (!isNumber
        && !isBinary
        && !wanted.type().getTypeRoot().name().equals(physical.name())
        && !(physical == PrimitiveTypeName.FLOAT && wanted.type().is(LogicalTypeRoot.DOUBLE))) {
      throw mismatch(wanted, stored);
    }
  }

  /** Returns whether several rows may hold the same object. */
  boolean areShareable() {
    return !wanted.type().is(LogicalTypeRoot.VARBINARY);
  }

  Object of(long value) {
    return numbers.apply(value);
  }

  Object of(Binary value) {
    return binaries.apply(value);
  }

  Object ofFloat(float value) {
    return wanted.type().is(LogicalTypeRoot.DOUBLE) ? (Object) (double) value : (Object) value;
  }

  Object ofEntry(Dictionary dictionary, int id) {
    return switch (stored.getPrimitiveTypeName()) {
      case BOOLEAN -> dictionary.decodeToBoolean(id);
      case INT32 -> of(dictionary.decodeToInt(id));
      case INT64 -> of(dictionary.decodeToLong(id));
      case FLOAT -> ofFloat(dictionary.decodeToFloat(id));
      case DOUBLE -> dictionary.decodeToDouble(id);
      case INT96, BINARY, FIXED_LEN_BYTE_ARRAY -> of(dictionary.decodeToBinary(id));
    };
  }

  private LongFunction<Object> numbers() {
    LogicalType type = wanted.type();
    return switch (stored.getLogicalTypeAnnotation()) {
      case DecimalLogicalTypeAnnotation decimal when type instanceof DecimalType wide ->
          decimal.getScale() == wide.getScale()
                  && decimal.getPrecision() <= wide.getPrecision()
                  && DecimalData.isCompact(wide.getPrecision())
              ? value -> DecimalData.fromUnscaledLong(value, wide.getPrecision(), wide.getScale())
              : value -> decimal(BigDecimal.valueOf(value, decimal.getScale()));
      case DateLogicalTypeAnnotation _ when type.is(LogicalTypeRoot.DATE) ->
          value -> calendar.day((int) value);
      case DateLogicalTypeAnnotation _ when type.is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE) ->
          value -> TimestampData.fromEpochMillis(calendar.day((int) value) * MILLIS_PER_DAY);
      case TimestampLogicalTypeAnnotation time when type.is(LogicalTypeFamily.TIMESTAMP) ->
          switch (time.getUnit()) {
            case MILLIS -> value -> timestamp(Math.multiplyExact(value, 1000));
            case MICROS -> this::timestamp;
            case NANOS -> value -> timestamp(Math.floorDiv(value, 1000));
          };
      case IntLogicalTypeAnnotation number
          when !number.isSigned()
              && number.getBitWidth() == Long.SIZE
              && type instanceof DecimalType ->
          value -> decimal(new BigDecimal(Long.toUnsignedString(value)));
      case IntLogicalTypeAnnotation number
          when !number.isSigned()
              && number.getBitWidth() == Integer.SIZE
              && !type.is(LogicalTypeRoot.INTEGER) -> {
        LongFunction<Object> signed = integers();
        yield value -> signed.apply(value & 0xFFFF_FFFFL);
      }
      case IntLogicalTypeAnnotation _ -> integers();
      case null -> integers();
      default -> throw mismatch(wanted, stored);
    };
  }

  private LongFunction<Object> integers() {
    return switch (wanted.type().getTypeRoot()) {
      case TINYINT -> value -> (byte) within(value, Byte.MAX_VALUE);
      case SMALLINT -> value -> (short) within(value, Short.MAX_VALUE);
      case INTEGER -> value -> (int) within(value, Integer.MAX_VALUE);
      case BIGINT -> Long::valueOf;
      case DOUBLE -> value -> (double) value;
      case DECIMAL -> value -> decimal(BigDecimal.valueOf(value));
      default -> throw mismatch(wanted, stored);
    };
  }

  private long within(long value, long max) {
    if (value > max || value < -max - 1) {
      throw mismatch(wanted, stored);
    }
    return value;
  }

  private Function<Binary, Object> binaries(boolean decodesText) {
    LogicalType type = wanted.type();
    if (stored.getPrimitiveTypeName() == PrimitiveTypeName.INT96
        && type.is(LogicalTypeFamily.TIMESTAMP)) {
      return value -> timestamp(int96(value).truncatedTo(ChronoUnit.MICROS));
    } else if (stored.getLogicalTypeAnnotation() instanceof DecimalLogicalTypeAnnotation decimal) {
      if (type instanceof DecimalType) {
        return value ->
            decimal(new BigDecimal(new BigInteger(value.getBytes()), decimal.getScale()));
      }
    } else if (type.is(LogicalTypeRoot.VARCHAR)) {
      return decodesText
          ? value -> StringData.fromString(value.toStringUsingUTF8())
          : value -> StringData.fromBytes(value.getBytes());
    } else if (type.is(LogicalTypeRoot.VARBINARY)) {
      return Binary::getBytes;
    }
    throw mismatch(wanted, stored);
  }

  private DecimalData decimal(BigDecimal value) {
    var type = (DecimalType) wanted.type();
    return Decimals.fit(value, type.getPrecision(), type.getScale(), wanted.path());
  }

  private TimestampData timestamp(long micros) {
    return calendar.hasLegacyTimestamps()
        ? timestamp(Instant.EPOCH.plus(micros, ChronoUnit.MICROS))
        : TimestampData.fromEpochMillis(
            Math.floorDiv(micros, 1000), Math.floorMod(micros, 1000) * 1000);
  }

  private TimestampData timestamp(Instant value) {
    return TimestampData.fromInstant(
        wanted.type().is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE)
            ? calendar.instant(value)
            : value);
  }

  public static Instant int96(Binary value) {
    ByteBuffer bytes = value.toByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
    long nanos = bytes.getLong();
    return LocalDate.EPOCH
        .with(JulianFields.JULIAN_DAY, bytes.getInt())
        .atStartOfDay(ZoneOffset.UTC)
        .toInstant()
        .plusNanos(nanos);
  }

  static PipelineException mismatch(WantedField wanted, Type stored) {
    return new PipelineException(
        "a file holds column '%s' as %s, which cannot be read as %s. Start after the version that changed its type."
            .formatted(
                wanted.path(),
                stored.toString().replaceAll("\\s+", " "),
                wanted.type().asSummaryString()));
  }
}
