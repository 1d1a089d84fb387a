package dev.muster.discovery.internal.security;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.text.TextFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Token and password files, which may be replaced while they are in use. No message here shows their contents.
 *
 * <p>Opening one throws {@link MalformedException}, naming the file, if it cannot be used. From then on the supplier never
 * throws: it gives the last good contents. It may read the file, so ask it for each use and keep it off event loops.
 */
public final class SecretFiles {
    private static final int MAX_BYTES = 16_384;

    private SecretFiles() {}

    /** A file that holds one secret, less the white space around it. */
    public static Supplier<String> open(Path file) {
        return open(file, SecretFiles::onlyLine);
    }

    /** {@code reader} is given the lines that are not blank, stripped, of which there is at least one. */
    public static <T> Supplier<T> open(Path file, Function<List<String>, T> reader) {
        return open(file, MonotonicClock.system(), reader);
    }

    static <T> Supplier<T> open(Path file, MonotonicClock clock, Function<List<String>, T> reader) {
        return new ReloadedValue<>(
                List.of(file), MAX_BYTES, TextFiles::decode, clock, contents -> reader.apply(lines(contents.get(0))));
    }

    public static String onlyLine(List<String> lines) {
        if (lines.size() > 1) {
            throw new MalformedException("it has more than one line, and must hold the secret alone");
        }
        return lines.get(0);
    }

    private static List<String> lines(String text) {
        if (text.isBlank()) {
            throw new MalformedException("it is empty");
        }
        return text.lines().map(String::strip).filter(line -> !line.isEmpty()).toList();
    }
}
