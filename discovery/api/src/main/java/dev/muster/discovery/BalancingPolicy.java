package dev.muster.discovery;

import dev.muster.discovery.internal.text.Text;
import java.util.Locale;

/** How a {@link Selection} chooses among the endpoints that it may pick. */
public enum BalancingPolicy {
    /** At random, in proportion to weight. */
    RANDOM,
    /** In turn while the weights are equal, and otherwise as {@link #RANDOM}. */
    ROUND_ROBIN,
    /** Of two that are drawn by weight, the one with fewer open picks for its weight. A slow endpoint then gets fewer calls. */
    LEAST_LOADED;

    /**
     * Reads a policy's name in any case, with a hyphen or an underscore.
     *
     * @throws MalformedException if there is no such policy
     */
    public static BalancingPolicy parse(String name) {
        try {
            return valueOf(name.strip().replace('-', '_').toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException unknown) {
            throw new MalformedException(
                    Text.quote(name) + " is no balancing policy: use random, round-robin or least-loaded");
        }
    }
}
