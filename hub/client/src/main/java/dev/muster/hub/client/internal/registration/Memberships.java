package dev.muster.hub.client.internal.registration;

import dev.muster.hub.protocol.internal.MembershipBody;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The services that a peer is in, and the changes to them that the hub has yet to acknowledge. Thread-safe. */
final class Memberships {
    private final SortedMap<String, MembershipBody> listings = new TreeMap<>();

    /** By service, the version of its latest change, so that an answer acknowledges only the change that it was about. */
    private final Map<String, Long> pending = new LinkedHashMap<>();

    private long version;

    /** The listing is null if the peer has left the service. */
    record Change(String service, @Nullable MembershipBody listing, long version) {}

    /** What a registration carries. */
    record Snapshot(SortedMap<String, MembershipBody> listings, long version) {}

    synchronized void add(String service, MembershipBody listing) {
        if (listings.putIfAbsent(service, listing) != null) {
            throw new IllegalStateException("this client already serves " + service);
        }
        pending.put(service, ++version);
    }

    /** Returns the listing that it replaced; null if the peer is not in the service. */
    synchronized @Nullable MembershipBody replace(String service, MembershipBody listing) {
        MembershipBody before = listings.replace(service, listing);
        if (before != null) {
            pending.put(service, ++version);
        }
        return before;
    }

    synchronized void remove(String service) {
        listings.remove(service);
        pending.put(service, ++version);
    }

    synchronized boolean isPending(String service) {
        return pending.containsKey(service);
    }

    synchronized List<Change> pending() {
        return pending.entrySet().stream()
                .map(entry -> new Change(entry.getKey(), listings.get(entry.getKey()), entry.getValue()))
                .toList();
    }

    synchronized Snapshot snapshot() {
        return new Snapshot(new TreeMap<>(listings), version);
    }

    synchronized void acknowledged(Change change) {
        pending.remove(change.service(), change.version());
    }

    synchronized void acknowledged(Snapshot snapshot) {
        pending.values().removeIf(changed -> changed <= snapshot.version());
    }
}
