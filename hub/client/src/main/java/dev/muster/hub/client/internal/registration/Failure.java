package dev.muster.hub.client.internal.registration;

import dev.muster.discovery.RegistryException;
import dev.muster.hub.client.internal.http.NoAnswerException;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Tokens;
import dev.muster.hub.protocol.internal.Wire;

/** What a failed request says about its registration. Most are named for the hub's error code or reason. */
enum Failure {
    BUSY,
    RECOVERED,
    REGISTER_AGAIN,
    NOT_FOUND,
    PRESENT,
    /** The credential is missing, or its registration has expired or been replaced. */
    BAD_CREDENTIAL,
    /** No answer came, so the request may have applied. */
    ANSWER_LOST,
    /** The registration is unaffected: the request never left, or met a limit, a bad token or a failing store. */
    OTHER;

    static Failure of(RegistryException failure) {
        if (!(failure instanceof HubException error)) {
            return NoAnswerException.mayHaveArrived(failure) ? ANSWER_LOST : OTHER;
        }
        return switch (error.code()) {
            case BUSY -> BUSY;
            case RECOVERED -> RECOVERED;
            case REGISTER_AGAIN -> REGISTER_AGAIN;
            case NOT_FOUND -> NOT_FOUND;
            case CONFLICT -> Wire.hasReason(error, Wire.REASON_PRESENT) ? PRESENT : OTHER;
            case UNAUTHORIZED -> Tokens.isAccessDenied(error) ? OTHER : BAD_CREDENTIAL;
            case BAD_REQUEST, METHOD_NOT_ALLOWED, INTERNAL, BAD_GATEWAY, UNAVAILABLE -> OTHER;
        };
    }
}
