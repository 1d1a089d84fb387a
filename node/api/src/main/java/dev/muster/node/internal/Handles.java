package dev.muster.node.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.WorkerId;
import java.math.BigInteger;

/** The wire forms of a 128-bit handle, whose high half is its owner: one number, or {@code {"hi": .., "lo": ..}}. */
public final class Handles {
    private Handles() {}

    /** A handle's constructor. */
    public interface Maker<H> {
        H make(WorkerId owner, long number);
    }

    public static BigInteger unsigned(long bits) {
        return bits >= 0 ? BigInteger.valueOf(bits) : BigInteger.valueOf(bits).add(BigInteger.ONE.shiftLeft(Long.SIZE));
    }

    public static long unsigned(JsonValue json) {
        return number(json, Long.SIZE).longValue();
    }

    public static BigInteger bits(WorkerId owner, long number) {
        return unsigned(owner.bits()).shiftLeft(Long.SIZE).or(unsigned(number));
    }

    public static Object halves(WorkerId owner, long number) {
        return Json.object("hi", unsigned(owner.bits()), "lo", unsigned(number));
    }

    public static <H> H parse(String text, Maker<H> maker) {
        if (!text.matches("[0-9]{1,39}") || new BigInteger(text).bitLength() > 2 * Long.SIZE) {
            throw new MalformedException("the handle " + Text.quote(text) + " is not an unsigned 128-bit number");
        }
        return split(new BigInteger(text), maker);
    }

    public static <H> H readBits(JsonValue json, Maker<H> maker) {
        return split(number(json, 2 * Long.SIZE), maker);
    }

    public static <H> H readHalves(JsonValue json, Maker<H> maker) {
        return maker.make(new WorkerId(unsigned(json.get("hi"))), unsigned(json.get("lo")));
    }

    private static <H> H split(BigInteger bits, Maker<H> maker) {
        return maker.make(new WorkerId(bits.shiftRight(Long.SIZE).longValue()), bits.longValue());
    }

    private static BigInteger number(JsonValue json, int maxBits) {
        BigInteger number = json.tree() instanceof BigInteger large ? large : BigInteger.valueOf(json.longValue());
        if (number.signum() < 0 || number.bitLength() > maxBits) {
            throw json.mustBe("an unsigned " + maxBits + "-bit number");
        }
        return number;
    }
}
