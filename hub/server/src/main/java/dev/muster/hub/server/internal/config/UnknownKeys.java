package dev.muster.hub.server.internal.config;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Errors for keys that mean nothing, with a guess at what was meant. */
public final class UnknownKeys {
    private static final int MAX_TYPOS = 3;

    private UnknownKeys() {}

    public static MalformedException unknown(String section, String key, Collection<String> known) {
        if (!key.matches("[\\p{L}\\p{N}_ .-]*")) {
            // A value has run into its key, or was split at a comma, and it may hold a password.
            String start = known.stream().filter(key::startsWith).findFirst().orElse("");
            return new MalformedException("unknown config key " + Text.quote(section + start + "...")
                    + ": put a colon and a space after each key, and quotes around a value that has a comma");
        }
        String typed = key.substring(0, Math.min(key.length(), 64)).toLowerCase(Locale.ROOT);
        String hint = known.stream()
                .filter(candidate -> candidate.startsWith(typed) || distance(typed, candidate) <= MAX_TYPOS)
                .min(Comparator.comparingInt(candidate -> distance(typed, candidate)))
                .map(candidate -> "did you mean " + Text.quote(candidate) + "?")
                .orElse(
                        known.isEmpty()
                                ? "none is expected here"
                                : "the keys are " + String.join(", ", new TreeSet<>(known)));
        return new MalformedException("unknown config key " + Text.quote(section + key) + ": " + hint);
    }

    /** The number of single-character edits between two words. */
    public static int distance(String a, String b) {
        int[] row = IntStream.rangeClosed(0, b.length()).toArray();
        for (int i = 1; i <= a.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= b.length(); j++) {
                int substitute = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(substitute, 1 + Math.min(row[j], row[j - 1]));
            }
        }
        return row[b.length()];
    }
}
