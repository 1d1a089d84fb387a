package dev.muster.hub.protocol.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import java.math.BigDecimal;
import java.math.MathContext;

/** A share of traffic. People and JSON give it in percent, and the hub keeps it in hundredths of a percent. */
public final class Shares {
    private static final BigDecimal ALL = BigDecimal.valueOf(100);

    private Shares() {}

    /** Reads such as {@code 5%}. Without the sign, 0.5 could be a half. */
    public static double parse(String text) {
        if (!text.matches("[0-9]{1,9}(\\.[0-9]{1,9})?%")) {
            throw new MalformedException(
                    "the share " + Text.quote(text) + " must be a number with a percent sign, such as 5% or 0.5%");
        }
        return toPercent(toBasisPoints(new BigDecimal(text.substring(0, text.length() - 1))))
                .doubleValue();
    }

    /** The share as JSON is to have it. Arithmetic leaves a double a little off, which is rounded away. */
    public static BigDecimal check(double percent) {
        if (!Double.isFinite(percent)) {
            throw new MalformedException("the share " + percent + " must be from 0% to 100%");
        }
        return toPercent(toBasisPoints(new BigDecimal(percent, MathContext.DECIMAL32).stripTrailingZeros()));
    }

    /** Returns basis points. */
    public static int read(JsonValue json) {
        if (!(json.tree() instanceof Number percent)) {
            throw json.mustBe("a number from 0 to 100");
        }
        return toBasisPoints(new BigDecimal(percent.toString()));
    }

    private static int toBasisPoints(BigDecimal percent) {
        if (percent.signum() < 0
                || percent.compareTo(ALL) > 0
                || percent.stripTrailingZeros().scale() > 2) {
            throw new MalformedException("the share "
                    + Text.quote((Math.abs(percent.scale()) < 20 ? percent.toPlainString() : percent) + "%")
                    + " must be from 0% to 100%, in steps of 0.01%");
        }
        return percent.stripTrailingZeros().movePointRight(2).intValueExact();
    }

    /** It prints with no exponent and no trailing zero. */
    public static BigDecimal toPercent(long basisPoints) {
        return new BigDecimal(
                BigDecimal.valueOf(basisPoints, 2).stripTrailingZeros().toPlainString());
    }

    /** Such as {@code 5%}. */
    public static String text(double percent) {
        return toPercent(Math.round(percent * 100)) + "%";
    }
}
