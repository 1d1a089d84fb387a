package dev.muster.discovery.testkit;

import dev.muster.discovery.internal.text.Text;

/** A backend broke a behaviour of the contract. */
public final class ConformanceException extends RuntimeException {
    private final String behaviour;

    ConformanceException(String behaviour, Throwable cause) {
        super("the backend breaks \"" + behaviour + "\": " + Text.describe(cause), cause);
        this.behaviour = behaviour;
    }

    /** The promise that was broken, in words. */
    public String behaviour() {
        return behaviour;
    }
}
