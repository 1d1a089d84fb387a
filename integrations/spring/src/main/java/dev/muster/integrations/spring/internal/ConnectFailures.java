package dev.muster.integrations.spring.internal;

import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.http.HttpConnectTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells, for any of Java's HTTP clients, the failures that come before a connection is made. */
final class ConnectFailures {
    private static final int MAX_CAUSES = 16;

    private ConnectFailures() {}

    static boolean isOne(@Nullable Throwable failure) {
        return causes(failure)
                .anyMatch(cause -> cause instanceof ConnectException
                        || cause instanceof NoRouteToHostException
                        || cause instanceof UnknownHostException
                        || cause instanceof UnresolvedAddressException
                        || cause instanceof HttpConnectTimeoutException
                        // Blocking clients tell this from a slow answer only in words.
                        || (cause instanceof SocketTimeoutException
                                && String.valueOf(cause.getMessage())
                                        .toLowerCase(Locale.ROOT)
                                        .contains("connect")));
    }

    /** Whether the client had sent the request, lost that connection, and failed to connect only when it tried again by itself. */
    static boolean followsASentTry(Throwable failure) {
        return causes(failure)
                .anyMatch(cause ->
                        // OkHttp keeps its earlier failures. HttpURLConnection dials again from where it reads the
                        // answer.
                        Stream.of(cause.getSuppressed())
                                        .anyMatch(earlier -> earlier instanceof IOException && !isOne(earlier))
                                || Stream.of(cause.getStackTrace())
                                        .anyMatch(frame -> frame.getClassName().equals("sun.net.www.http.HttpClient")
                                                && frame.getMethodName().startsWith("parseHTTP")));
    }

    static Stream<Throwable> causes(@Nullable Throwable failure) {
        return Stream.ofNullable(failure)
                .flatMap(first -> Stream.iterate(first, Objects::nonNull, Throwable::getCause))
                .limit(MAX_CAUSES);
    }
}
