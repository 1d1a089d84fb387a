package dev.muster.hub.protocol;

import java.util.Locale;

/** What a client acts on. The set is closed, because a Rust client cannot read an answer with any other code. */
public enum ErrorCode {
    /** The request is unreadable, or a payload was refused. */
    BAD_REQUEST(400),
    /** The credential or the token is missing or wrong. */
    UNAUTHORIZED(401),
    /** No such instance, worker or route. */
    NOT_FOUND(404),
    /** The path exists with other methods. */
    METHOD_NOT_ALLOWED(405),
    /** The request clashes with another registration, or came under an epoch that has passed. */
    CONFLICT(409),
    /** The owner is in the middle of a change: retry. */
    BUSY(409),
    /** The registration is gone: register without a credential. */
    REGISTER_AGAIN(409),
    /** The entry is reserved for its owner: register with the credential. */
    RECOVERED(409),
    /** A hook crashed, or the store failed. */
    INTERNAL(500),
    /** A probed instance did not answer. */
    BAD_GATEWAY(502),
    /** The hub cannot do this now: retry. */
    UNAVAILABLE(503);

    private final int httpStatus;

    ErrorCode(int httpStatus) {
        this.httpStatus = httpStatus;
    }

    public int httpStatus() {
        return httpStatus;
    }

    /** The code as an error body spells it. */
    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
