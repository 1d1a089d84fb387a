package dev.muster.discovery;

/** Input that breaks a rule: an address, name, metadata, URI or snapshot. The message names the rule. */
public final class MalformedException extends IllegalArgumentException {
    public MalformedException(String message) {
        super(message);
    }

    public MalformedException(String message, Throwable cause) {
        super(message, cause);
    }
}
