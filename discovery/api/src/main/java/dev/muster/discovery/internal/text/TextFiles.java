package dev.muster.discovery.internal.text;

import dev.muster.discovery.MalformedException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/** Text files: configs, secrets and keys. No message here shows their contents. */
public final class TextFiles {
    /** A PEM block or a random token, pasted where a file's name belongs. */
    private static final Pattern CONTENTS =
            Pattern.compile("(?s).*-----BEGIN .*|(?=.*[0-9])(?!/)[A-Za-z0-9+/=_-]{20,}");

    private TextFiles() {}

    /** The path that a URI or a config file names. */
    public static Path path(String text) {
        try {
            return Path.of(text);
        } catch (InvalidPathException e) {
            throw new MalformedException(Text.quote(text) + " is no path: " + Text.escape(e.getReason()), e);
        }
    }

    /** The text of a file's bytes, which are UTF-8, or UTF-16 or UTF-32 with a byte order mark. Nothing is replaced. */
    public static String decode(byte[] bytes) {
        StringWriter text = new StringWriter();
        try (Reader reader = new YamlUnicodeReader(new ByteArrayInputStream(bytes))) {
            reader.transferTo(text);
        } catch (IOException e) {
            throw new MalformedException("it is not Unicode text: save it as UTF-8", e);
        }
        if (text.getBuffer().indexOf("\0") >= 0) {
            throw new MalformedException("it has a NUL character, so it is not text: save it as UTF-8");
        }
        return text.toString();
    }

    /** The errors name the file. */
    public static String read(Path file, int maxBytes, Function<byte[], String> decoder) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(maxBytes + 1);
            if (bytes.length > maxBytes) {
                throw new IOException("it is over " + maxBytes + " bytes");
            }
            return decoder.apply(bytes);
        } catch (IOException | MalformedException e) {
            if (CONTENTS.matcher(file.toString()).matches() && !Files.exists(file)) {
                throw new MalformedException(
                        "there is no such file, and its name looks like a key or a token: give the name of a file that holds it");
            }
            throw new MalformedException("cannot read " + Text.escape(file.toString()) + ": " + Text.describe(e), e);
        }
    }
}
