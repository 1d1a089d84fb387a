package dev.muster.hub.server.spi;

/** Why an entry left its store. */
public enum RemovalCause {
    /** Its owner ended it. Only this counts as leaving on purpose. */
    WITHDREW,
    /** Its TTL ran out, or the store lost it. */
    EXPIRED,
    /** It failed too many of the hub's probes. */
    FAILED_PROBES,
    /** The hub wrote it, and then could not complete the registration. */
    ROLLED_BACK
}
