package dev.muster.discovery.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MalformedException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** Small text files that hold keys and secrets. No message here shows their contents. */
public final class TextFiles {
    private TextFiles() {}

    /** The path that a URI or a config file names. */
    public static Path path(String text) {
        try {
            return Path.of(text);
        } catch (InvalidPathException e) {
            throw new MalformedException(Text.quote(text) + " is no path: " + Text.escape(e.getReason()), e);
        }
    }

    /** Reads UTF-8, or UTF-16 if it starts with a byte order mark. */
    static String read(Path file, int maxBytes) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(maxBytes + 1);
            if (bytes.length > maxBytes) {
                throw new IOException("it is over " + maxBytes + " bytes");
            }
            boolean wide = bytes.length > 1 && (bytes[0] & 0xFE) == 0xFE && (bytes[0] ^ bytes[1]) == 1;
            return new String(bytes, wide ? StandardCharsets.UTF_16 : UTF_8).replace("\uFEFF", "");
        } catch (IOException e) {
            throw new MalformedException("cannot read " + Text.escape(file.toString()) + ": " + Text.describe(e), e);
        }
    }
}
