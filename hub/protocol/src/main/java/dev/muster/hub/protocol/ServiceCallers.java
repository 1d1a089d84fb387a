package dev.muster.hub.protocol;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Who follows a service, from {@code GET /v1/services/{service}/callers}.
 *
 * <p>Only Muster implements this and its nested type, so a later release may add methods.
 */
public interface ServiceCallers {
    /** Up to 1,000, those that are not connected first. */
    List<Follower> callers();

    /** How many there are in all. */
    int total();

    /** The body of that answer. */
    String toJson();

    /** One caller. */
    interface Follower {
        /** As a withdrawal names it. */
        String name();

        /** One of {@code session} and {@code xds}, which say when they have let go, or {@code watch}, {@code dns}, {@code consul} and {@code eureka}. More may be added. */
        String protocol();

        /** One of {@code connected}, {@code polling}, {@code reconnecting}, {@code away} and {@code silent}. */
        String state();

        /** For one that is not connected, the time until the hub forgets it. */
        Optional<Duration> forgottenIn();
    }
}
