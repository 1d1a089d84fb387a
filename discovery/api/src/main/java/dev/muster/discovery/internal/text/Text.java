package dev.muster.discovery.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Text on its way into messages and logs, or out of a URL. */
public final class Text {
    private static final int MAX_QUOTED = 80;
    private static final Pattern SCHEME = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]*://");
    private static final Pattern QUERY = Pattern.compile("[?#]");

    private Text() {}

    /** Quotes, shortens and escapes text from outside, so that it stays on its line. */
    public static String quote(String text) {
        return '"' + escape(text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text) + '"';
    }

    /**
     * Text that may be a URL, without its login, query or fragment. A raw password can hold any character, so all that
     * precedes the last {@code @} counts as the login.
     */
    public static String withoutSecrets(String text) {
        Matcher scheme = SCHEME.matcher(text);
        int start = scheme.lookingAt() ? scheme.end() : 0;
        int at = text.lastIndexOf('@');
        Matcher query = QUERY.matcher(text);
        int end = query.find() ? query.start() : text.length();
        if (at > end) {
            // Either a password has a question mark or a parameter has an at sign, so no part is safe to show.
            return text.substring(0, start) + "...";
        }
        return text.substring(0, start)
                + (at < 0 ? text.substring(start, end) : "..." + text.substring(at, end))
                + (end < text.length() ? text.charAt(end) + "..." : "");
    }

    /** Replaces each character that is not printable with its code. */
    public static String escape(String text) {
        if (isPrintable(text)) {
            return text;
        }
        StringBuilder out = new StringBuilder(text.length());
        text.codePoints().forEach(c -> out.append(isPrintable(c) ? Character.toString(c) : "\\u%04x".formatted(c)));
        return out.toString();
    }

    public static boolean isPrintable(String text) {
        for (int i = 0; i < text.length(); i = text.offsetByCodePoints(i, 1)) {
            if (!isPrintable(text.codePointAt(i))) {
                return false;
            }
        }
        return true;
    }

    /** Does not depend on which characters a JDK's Unicode version has assigned. */
    public static boolean isPrintable(int codePoint) {
        return switch (Character.getType(codePoint)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR -> false;
            default -> true;
        };
    }

    public static String duration(Duration duration) {
        long millis = duration.toMillis();
        return millis % 1000 == 0 ? millis / 1000 + "s" : millis + "ms";
    }

    /** A failure in one line. */
    public static String describe(Throwable failure) {
        if (failure instanceof NoSuchFileException) {
            return "no such file";
        }
        return failure instanceof AccessDeniedException
                ? "permission denied"
                : escape(requireNonNullElse(
                        failure.getMessage(), failure.getClass().getSimpleName()));
    }

    /** Decodes {@code %XX} as UTF-8. A plus sign stays a plus sign. */
    public static String percentDecode(String text) {
        try {
            return text.indexOf('%') < 0 ? text : URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new MalformedException("in a URL, each % is followed by two hex digits");
        }
    }

    public static String percentEncode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }
}
