package dev.muster.hub.protocol.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.security.SecretFiles;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The bearer token that guards a hub's control routes. No error message shows a token. */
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
    public static boolean isAccessDenied(HubException refusal) {
        return refusal.code() == ErrorCode.UNAUTHORIZED
                && (Wire.hasReason(refusal, Wire.REASON_TOKEN) || Wire.hasReason(refusal, Wire.REASON_FORBIDDEN));
    }

    /**
     * Follows a token file as it changes. Its first line is the token that a client sends. Each further line is
     * {@code accept TOKEN}, for one that a hub takes as well while its clients move from one to the other. Requiring the
     * word {@code accept} keeps a title or a comment from becoming a token.
     *
     * @return the tokens, in the order of their lines
     */
    public static Supplier<List<String>> open(Path file) {
        return SecretFiles.open(
                file,
                lines -> Stream.concat(
                                Stream.of(lines.get(0)), lines.stream().skip(1).map(Tokens::accepted))
                        .map(Tokens::check)
                        .toList());
    }

    private static String accepted(String line) {
        String[] words = line.split("\\s+", 2);
        if (words.length < 2 || !words[0].equalsIgnoreCase("accept")) {
            throw new MalformedException(
                    "it has more than one line: the first is the token, and each other must be \"accept TOKEN\"");
        }
        return words[1];
    }
}
