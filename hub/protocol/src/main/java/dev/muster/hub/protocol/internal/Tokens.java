package dev.muster.hub.protocol.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Text;
import dev.muster.discovery.internal.TextFiles;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** The bearer token that guards a hub's control routes. No message here shows it. */
public final class Tokens {

    private static final Pattern TOKEN = Pattern.compile("[!-~]{1,1024}");

    private Tokens() {}

    public static String check(String token) {
        if (!TOKEN.matcher(token).matches()) {
            throw new MalformedException("a token is 1 to 1024 ASCII characters on one line, with no spaces");
        }
        return token;
    }

    /** Reads a token, less a byte order mark and the white space around it. */
    public static String read(Path file) {
        try {
            return check(TextFiles.secret(file));
        } catch (MalformedException e) {
            throw new MalformedException(
                    "cannot use the token file " + file + ": " + Text.describe(e.getCause() != null ? e.getCause() : e),
                    e);
        }
    }
}
