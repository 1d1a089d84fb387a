package dev.muster.hub.server.spi;

/** Whether a store's local copy can be trusted. In any state but {@link #LIVE} the hub answers only lookups. */
public enum Continuity {
    /** In touch and up to date. */
    LIVE,
    /** Out of touch; the copy may be behind. */
    DEGRADED,
    /** It has missed changes, and is loading its entries again. */
    LOST,
    /** Another hub holds the store. This is final, and stops the hub. */
    FENCED
}
