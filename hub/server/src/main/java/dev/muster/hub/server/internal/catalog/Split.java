package dev.muster.hub.server.internal.catalog;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.protocol.Selector;

/** Gives the matching endpoints of a service a share of its traffic, in hundredths of a percent. */
public record Split(Selector selector, int basisPoints, Author author) implements Exclusion {
    public static final int ALL = 10_000;

    /** Whether it unlists one side. */
    public boolean isSwitch() {
        return basisPoints == 0 || basisPoints == ALL;
    }

    /** Whether an endpoint is on the side that gets nothing. */
    public boolean switchesOff(Endpoint endpoint) {
        return isSwitch() && selector.matches(endpoint) == (basisPoints == 0);
    }

    @Override
    public String state() {
        return "switched_off";
    }

    @Override
    public String describe() {
        return "switched off " + author.describe();
    }
}
