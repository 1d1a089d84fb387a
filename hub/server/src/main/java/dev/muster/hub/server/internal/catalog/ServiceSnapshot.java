package dev.muster.hub.server.internal.catalog;

import dev.muster.hub.server.internal.limits.HeapEstimate;
import java.util.Collection;
import java.util.List;

/** A service's members at one revision. Every reader of that revision is given the same one. */
public final class ServiceSnapshot extends Encodable<ServiceSnapshot> {
    /** The ways to list a service. */
    public enum Order {
        /** One listed member for each endpoint id, sorted by that id. */
        BY_ENDPOINT,
        /** Every listed member, sorted by instance id. */
        BY_INSTANCE,
        /** As {@link #BY_ENDPOINT}, with the members that are not listed too. The revision follows only those that came through a frontend. */
        WITH_UNLISTED
    }

    private final Service service;
    private final long revision;
    private final List<Member> members;
    private final long heapBytes;
    private final long discardedBefore;

    ServiceSnapshot(Service service, long revision, Collection<Member> members) {
        this.service = service;
        this.revision = revision;
        this.members = List.copyOf(members);
        this.heapBytes = service.heapBytes;
        this.discardedBefore = service.discardedBytes.get();
    }

    public ServiceKey key() {
        return service.key;
    }

    public long revision() {
        return revision;
    }

    public List<Member> members() {
        return members;
    }

    /** About the size of its members' text. */
    public long textBytes() {
        return heapBytes / HeapEstimate.COPIES;
    }

    /** At most this much of the heap would be freed if nobody held this snapshot. It grows as the service moves on. */
    public long retainedBytes() {
        long list = service.isCurrent(this) ? 0 : (long) Integer.BYTES * members.size();
        return list + Math.min(heapBytes, service.discardedBytes.get() - discardedBefore);
    }
}
