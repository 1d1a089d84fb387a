package dev.muster.hub.protocol;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * A hub's state at one moment, from {@code GET /v1/status}. What it says of services is of one namespace.
 *
 * <p>Only Muster implements this and its nested types, so a later release may add methods.
 */
public interface HubStatus {
    /** New whenever the hub starts without its credentials. All members of a cluster have the same. */
    UUID hubId();

    /** Whether the hub takes registrations. */
    boolean isReady();

    Duration uptime();

    /** The kind of store, such as {@code memory}. */
    String store();

    /** {@code live}, {@code degraded}, {@code lost} or {@code fenced}. */
    String continuity();

    /** {@code per_owner} or {@code hub_wide}. */
    String locking();

    /** Peers and plain endpoints, less the hub's own entry. */
    int registrations();

    /** Those that have a member. */
    int services();

    /** The members of all services. */
    int endpoints();

    /** The open event streams. */
    int watches();

    /** Rises with every change to any service. */
    long revision();

    /** The 20 services with the most members, and how many, the largest first. */
    Map<String, Integer> largestServices();

    /** The withdrawals that are waiting for callers, up to the 100 oldest. */
    List<Leaving> withdrawals();

    /** The last 100 arrivals in services and departures from them that the history has, the newest first. */
    List<Change> recent();

    /** The body of {@code GET /v1/status}. */
    String toJson();

    /** An endpoint that has left a service, and waits for its callers to let go. */
    interface Leaving {
        String service();

        String id();

        Duration waited();

        /** The time until it gives up; empty from a hub that does not say. */
        Optional<Duration> remaining();

        /** How many have yet to. */
        int callers();

        /** The names of up to 20 of them. */
        List<String> waitingFor();
    }

    /** An endpoint came or went. */
    interface Change {
        Instant time();

        String service();

        String id();

        /** The host and port. */
        String address();

        boolean isArrival();

        /**
         * For an arrival, {@code registered} or {@code joined}. For a departure, {@code withdrew}, {@code expired}, {@code
         * failed_probes}, {@code replaced} or {@code rolled_back}. More may be added.
         */
        String reason();
    }
}
