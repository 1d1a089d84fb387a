package dev.muster.node.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.HandlerException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A handler's failure on the wire, where an error is free text. One with a code reads {@code code=CODE: message}. */
public final class ErrorText {
    public static final int MAX_CHARS = 4096;

    private static final String CODE = "[A-Za-z0-9._-]{1,64}";
    private static final Pattern CODED = Pattern.compile("code=(" + CODE + "): ");

    private ErrorText() {}

    public static String checkCode(String code) {
        if (!code.matches(CODE)) {
            throw new MalformedException("the code " + Text.quote(code) + " must be 1 to 64 of A-Z a-z 0-9 . _ -");
        }
        return code;
    }

    public static String of(Throwable failure) {
        String text = failure instanceof HandlerException coded
                ? "code=" + coded.code() + ": " + failure.getMessage()
                : failure.getClass().getSimpleName()
                        + (failure.getMessage() == null ? "" : ": " + failure.getMessage());
        return text.substring(0, Math.min(text.length(), MAX_CHARS));
    }

    /** Null if the text has no code. */
    public static @Nullable String codeIn(String text) {
        Matcher coded = CODED.matcher(text);
        return coded.lookingAt() ? coded.group(1) : null;
    }
}
