package dev.muster.hub.protocol;

import java.time.Duration;
import java.util.UUID;

/** A hub's state at one moment, from {@code GET /v1/status}. */
public interface HubStatus {
    UUID hubId();

    /** Whether the hub takes registrations. */
    boolean ready();

    Duration uptime();

    /** The kind of store, such as {@code memory}. */
    String store();

    /** {@code live}, {@code degraded}, {@code lost} or {@code fenced}. */
    String continuity();

    /** {@code per_owner} or {@code hub_wide}. */
    String locking();

    int registrations();

    int services();

    /** The open event streams. */
    int watches();

    String toJson();
}
