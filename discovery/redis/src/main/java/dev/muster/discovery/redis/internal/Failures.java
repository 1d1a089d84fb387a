package dev.muster.discovery.redis.internal;

import dev.muster.discovery.internal.text.Text;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import java.util.regex.Pattern;

/** What the failures of Lettuce and the errors of Redis mean. */
final class Failures {
    /** The errors that another connection may not get. Before Redis 7, a script puts text of its own before the code. */
    private static final Pattern TRANSIENT =
            Pattern.compile("(.*-|.*: )?(READONLY|MASTERDOWN|CLUSTERDOWN|LOADING|TRYAGAIN|MOVED|ASK)\\b.*");

    /** Lettuce prints a URI with a star for each character of its password. Redis repeats a command that it does not know. */
    private static final Pattern SECRETS = Pattern.compile("(?<=://)[^\\s@/]*@|, with args beginning with:.*");

    private Failures() {}

    /** Whether Redis said no, and would say so again. */
    static boolean isRefusal(Throwable failure) {
        return cause(failure) instanceof RedisCommandExecutionException answer
                && !TRANSIENT.matcher(Text.describe(answer)).matches();
    }

    /** Whether Redis refused the password, which a change of its file may cure at any moment. */
    static boolean isWrongPassword(Throwable failure) {
        return Text.describe(cause(failure)).matches("(.*: )?(WRONGPASS|NOAUTH|ERR invalid password)\\b.*");
    }

    /** The innermost cause, with nothing of a password in it. Only this may be logged or passed on. */
    static Throwable cause(Throwable failure) {
        Throwable cause = failure;
        while (cause.getCause() != null || cause.getSuppressed().length > 0) {
            cause = cause.getCause() != null ? cause.getCause() : cause.getSuppressed()[0];
        }
        String message = Text.describe(cause);
        String safe = SECRETS.matcher(message).replaceAll("");
        if (safe.equals(message)) {
            return cause;
        }
        return cause instanceof RedisCommandExecutionException
                ? new RedisCommandExecutionException(safe)
                : new RedisException(safe);
    }
}
