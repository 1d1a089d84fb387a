package dev.muster.hub.protocol;

import java.util.List;
import java.util.Optional;

/**
 * The hubs of a cluster as one of them sees them, from {@code GET /v1/cluster}.
 *
 * <p>Only Muster implements this and its nested type, so a later release may add methods.
 */
public interface ClusterStatus {
    /** Of the hub that answered. */
    String name();

    /** Empty while that hub is in touch with no leader. */
    Optional<String> leader();

    /** Sorted by name. */
    List<Member> members();

    /** The body of {@code GET /v1/cluster}. */
    String toJson();

    /** One hub of the cluster. */
    interface Member {
        String name();

        /** Its cluster port, as {@code HOST:PORT}; empty for a hub that runs alone. */
        Optional<String> address();

        /** {@code leader}, {@code follower}, {@code unreachable}, or with no leader {@code unknown}. More may be added. */
        String role();

        /** How many entries of the log it has yet to apply; empty if the leader has not heard from it lately. */
        Optional<Long> lag();
    }
}
