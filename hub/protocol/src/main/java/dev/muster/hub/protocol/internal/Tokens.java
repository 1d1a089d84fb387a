package dev.muster.hub.protocol.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Text;
import dev.muster.discovery.internal.TextFiles;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import java.nio.file.Path;
import java.util.Set;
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

    /** Whether a refusal is of the caller's token or certificate, and so leaves its credential good. */
    public static boolean isAboutTheCaller(HubException refusal) {
        return refusal.code() == ErrorCode.UNAUTHORIZED
                && refusal.reason()
                        .filter(Set.of(Wire.REASON_TOKEN, Wire.REASON_FORBIDDEN)::contains)
                        .isPresent();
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
