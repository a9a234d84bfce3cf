package dev.flinkpipelines.internal.row;

import java.lang.invoke.MethodType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;

/** The classes whose objects are single values, and their columns. */
public final class SingleTypes {
  private static final LogicalType STRING = VarCharType.STRING_TYPE;
  private static final Map<Class<?>, LogicalType> SCALARS = scalars();

  private SingleTypes() {}

  public static Optional<LogicalType> of(Class<?> type) {
    return type.isEnum()
        ? Optional.of(STRING)
        : Optional.ofNullable(SCALARS.get(MethodType.methodType(type).wrap().returnType()));
  }

  private static Map<Class<?>, LogicalType> scalars() {
    Map<Class<?>, LogicalType> types = new HashMap<>();
    types.put(Boolean.class, new BooleanType());
    types.put(Byte.class, new TinyIntType());
    types.put(Short.class, new SmallIntType());
    types.put(Integer.class, new IntType());
    types.put(Long.class, new BigIntType());
    types.put(Float.class, new FloatType());
    types.put(Double.class, new DoubleType());
    types.put(BigDecimal.class, new DecimalType(38, 18));
    types.put(BigInteger.class, new DecimalType(38, 0));
    types.put(byte[].class, new VarBinaryType(VarBinaryType.MAX_LENGTH));
    types.put(LocalDate.class, new DateType());
    types.put(java.sql.Date.class, new DateType());
    types.put(LocalDateTime.class, new TimestampType(6));
    Stream.of(
            Instant.class,
            OffsetDateTime.class,
            ZonedDateTime.class,
            java.sql.Timestamp.class,
            java.util.Date.class)
        .forEach(instant -> types.put(instant, new LocalZonedTimestampType(6)));
    // No target has a type for these, and their toString() is a standard form that loses nothing.
    Stream.of(
            String.class,
            CharSequence.class,
            Character.class,
            UUID.class,
            URI.class,
            LocalTime.class,
            OffsetTime.class,
            Duration.class,
            Period.class,
            Year.class,
            YearMonth.class,
            MonthDay.class,
            ZoneId.class,
            ZoneOffset.class)
        .forEach(text -> types.put(text, STRING));
    return Map.copyOf(types);
  }
}
