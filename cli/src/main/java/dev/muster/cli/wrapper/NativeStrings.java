package dev.muster.cli.wrapper;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Arguments and environments as the system has them: bytes in no known encoding, each string ended by a zero. */
public final class NativeStrings {
    private NativeStrings() {}

    public static List<byte[]> read(Path file) {
        try {
            String[] parts = Files.readString(file, ISO_8859_1).split("\0", -1);
            return Stream.of(parts)
                    .limit(parts.length - 1L)
                    .map(part -> part.getBytes(ISO_8859_1))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
