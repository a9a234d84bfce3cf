package dev.flinkpipelines.internal.row;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import java.math.BigDecimal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** Fits numbers into decimal columns. */
public final class Decimals {
  private Decimals() {}

  /**
   * Rounds half up to the scale, as a SQL cast does.
   *
   * @throws PipelineException if the digits before the point do not fit
   */
  public static DecimalData fit(BigDecimal number, int precision, int scale, String column) {
    // Rescaling 1E+1000000000 or 1E-1000000000 would compute a billion digits first.
    long wholeDigits = (long) number.precision() - number.scale();
    if (number.signum() == 0 || wholeDigits < -scale) {
      return requireNonNull(DecimalData.fromBigDecimal(BigDecimal.ZERO, precision, scale));
    }
    DecimalData fitted =
        wholeDigits > precision ? null : DecimalData.fromBigDecimal(number, precision, scale);
    if (fitted == null) {
      throw new PipelineException(
          "a value of column '%s' overflows DECIMAL(%d, %d).".formatted(column, precision, scale));
    }
    return fitted;
  }

  /** Returns how many digits a decimal type has before the point. */
  public static int wholeDigits(LogicalType decimal) {
    return LogicalTypeChecks.getPrecision(decimal) - LogicalTypeChecks.getScale(decimal);
  }
}
