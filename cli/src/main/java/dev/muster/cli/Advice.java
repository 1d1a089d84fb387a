package dev.muster.cli;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import java.net.ConnectException;
import java.net.http.HttpConnectTimeoutException;
import java.util.Optional;

/** Turns a failure into one line that says what to do about it. */
final class Advice {
    private Advice() {}

    static boolean isTokenRefusal(Throwable failure) {
        return failure instanceof HubException refusal && refusal.reason().equals(Optional.of(Wire.REASON_TOKEN));
    }

    static String explain(Throwable failure) {
        String problem = Text.describe(failure);
        if (isTokenRefusal(failure)) {
            return "the hub wants a token that it knows: give the file that holds it with --token-file or MUSTER_TOKEN_FILE";
        }
        if (problem.contains("the hub at")
                && (failure.getCause() instanceof ConnectException
                        || failure.getCause() instanceof HttpConnectTimeoutException)) {
            return problem + ": start one with 'muster serve', or name yours with --registry or MUSTER_REGISTRY";
        }
        return problem;
    }
}
