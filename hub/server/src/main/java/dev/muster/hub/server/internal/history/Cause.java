package dev.muster.hub.server.internal.history;

import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreRecord;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Why a registration, or one of its endpoints, came or went. */
public enum Cause {
    REGISTERED,
    /** Its owner registered again over its own entry, as after a takeover. */
    RETURNED,
    /** A registered peer entered a service. */
    JOINED,
    WITHDREW,
    EXPIRED,
    FAILED_PROBES,
    /** Another registrant took its id. */
    REPLACED,
    ROLLED_BACK;

    private final String word = name().toLowerCase(Locale.ROOT);

    static Cause of(RemovalCause cause) {
        return valueOf(cause.name());
    }

    /** A record comes from the same owner as the prior one if it presented a credential, or has the same attempt key. */
    static Cause ofReplacement(StoreRecord prior, StoreRecord record) {
        boolean sameKey =
                record.attemptDigest().isPresent() && record.attemptDigest().equals(prior.attemptDigest());
        return sameKey || record.acceptedDigest().isPresent() ? RETURNED : REGISTERED;
    }

    /** The cause that has this word, if any. */
    public static Optional<Cause> ofWord(String word) {
        return Stream.of(values()).filter(cause -> cause.word.equals(word)).findAny();
    }

    public boolean isArrival() {
        return this == REGISTERED || this == RETURNED || this == JOINED;
    }

    public String word() {
        return word;
    }
}
