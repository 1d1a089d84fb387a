package dev.muster.hub.protocol;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What has happened in a namespace, from {@code GET /v1/history}.
 *
 * <p>Only Muster implements this and its nested type, so a later release may add methods.
 */
public interface HubHistory {
    /** The newest first. */
    List<Event> events();

    /** The body of that answer. */
    String toJson();

    /** One thing that happened. */
    interface Event {
        Instant time();

        /** A word such as {@code registered}, {@code cordoned} or {@code timed_out}. More may be added. */
        String kind();

        /** Empty for an event that is about several services. */
        Optional<String> service();

        /** The endpoint's id, if it is about one. */
        Optional<String> id();

        Optional<String> address();

        /** The operator who did it, as in {@link HubRules.Rule#by()}. */
        Optional<String> by();

        /** What was selected, or what went wrong, for a person. */
        Optional<String> detail();

        /** The operator's own reason. */
        Optional<String> reason();
    }
}
