package dev.muster.hub.client.internal;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Tokens;

/** What the hub's errors mean for a registration. */
final class Refusals {
    private Refusals() {}

    static boolean hasReason(HubException error, String reason) {
        return error.reason().filter(reason::equals).isPresent();
    }

    /** The hub will never accept this credential again. A refused token says nothing about the credential. */
    static boolean endsCredential(HubException error) {
        return error.code() == ErrorCode.REGISTER_AGAIN
                || (error.code() == ErrorCode.UNAUTHORIZED && !Tokens.isAboutTheCaller(error));
    }

    /** As {@link #endsCredential}, on a core route, where {@code not_found} is about the instance. */
    static boolean endsRegistration(HubException error) {
        return endsCredential(error) || error.code() == ErrorCode.NOT_FOUND;
    }
}
