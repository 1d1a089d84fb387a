package dev.muster.hub.protocol;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * The cordons and splits of a namespace, from {@code GET /v1/rules}.
 *
 * <p>Only Muster implements this and its nested types, so a later release may add methods.
 */
public interface HubRules {
    /** The oldest first. */
    List<Cordon> cordons();

    /** Sorted by service. */
    List<Split> splits();

    /** The body of {@code GET /v1/rules}. */
    String toJson();

    /** What an operator has set. */
    interface Rule {
        Selector selector();

        /** The operator's name, then what the hub saw: the address, and any token file or identity. */
        String by();

        Optional<String> reason();

        Instant since();
    }

    /** Keeps the matching endpoints unlisted. */
    interface Cordon extends Rule {
        /** Empty if it lasts until it is lifted. */
        Optional<Instant> until();

        /** How many registered endpoints match now. */
        int endpoints();
    }

    /** Gives the matching endpoints a share of their service's traffic. */
    interface Split extends Rule {
        /** The share that was asked for. */
        double percent();

        Side matching();

        Side others();
    }

    /** The endpoints on one side of a split. */
    interface Side {
        /** How many are listed with a weight above 0. */
        int endpoints();

        /** Their share of the listed weight now. */
        double percent();
    }
}
