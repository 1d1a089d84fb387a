package dev.muster.hub.server.internal.observe;

import java.util.Locale;

/** Why a registration, or one of its endpoints, came or went. */
public enum Cause {
    REGISTERED(true),
    /** Its owner registered again over its own entry, as after a takeover. */
    RETURNED(true),
    /** A registered peer entered a service. */
    JOINED(true),
    WITHDREW(false),
    EXPIRED(false),
    FAILED_PROBES(false),
    /** Another registrant took its id. */
    REPLACED(false),
    /** The hub wrote it, and then could not complete it. */
    ROLLED_BACK(false);

    final boolean isArrival;

    Cause(boolean isArrival) {
        this.isArrival = isArrival;
    }

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
