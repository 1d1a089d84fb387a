package dev.muster.hub.server.internal.catalog;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.internal.limits.HeapEstimate;
import dev.muster.node.InstanceId;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One registration, or one static endpoint, in one service. Immutable. */
public final class Member extends Encodable<Member> {
    /** Of two members that have the same id, the earlier kind hides the later. */
    public enum Kind {
        /** Its id is that of its instance. */
        PEER,
        STATIC,
        PLAIN,
        /** It came through a frontend. */
        FOREIGN
    }

    private final InstanceId instance;
    private final Kind kind;
    private final @Nullable Origin origin;
    private final Endpoint registered;
    private final Endpoint endpoint;
    private final @Nullable Exclusion exclusion;

    final @Nullable CheckFailure failure;
    final long heapBytes;

    /** As it is before any rule applies. */
    Member(InstanceId instance, Kind kind, Endpoint registered, @Nullable CheckFailure failure) {
        this(instance, kind, registered, failure, null);
    }

    Member(InstanceId instance, Endpoint registered, Origin origin) {
        this(instance, Kind.FOREIGN, registered, origin.failure().orElse(null), origin);
    }

    private Member(
            InstanceId instance,
            Kind kind,
            Endpoint registered,
            @Nullable CheckFailure failure,
            @Nullable Origin origin) {
        this.origin = origin;
        this.instance = instance;
        this.kind = kind;
        this.registered = registered;
        this.endpoint = registered;
        this.exclusion = failure;
        this.failure = failure;
        this.heapBytes = HeapEstimate.of(registered)
                + (origin == null
                        ? 0L
                        : (long) HeapEstimate.COPIES * origin.details().length());
    }

    private Member(Member base, int weight, @Nullable Exclusion exclusion) {
        this.instance = base.instance;
        this.kind = base.kind;
        this.origin = base.origin;
        this.registered = base.registered;
        this.endpoint = weight == registered.weight() ? registered : registered.withWeight(weight);
        this.exclusion = exclusion;
        this.failure = base.failure;
        this.heapBytes = base.heapBytes;
    }

    /** Returns this one if nothing differs. */
    Member with(int weight, @Nullable Exclusion other) {
        return weight == endpoint.weight() && Objects.equals(other, exclusion) ? this : new Member(this, weight, other);
    }

    public InstanceId instance() {
        return instance;
    }

    public Kind kind() {
        return kind;
    }

    /** Empty unless it came through a frontend. */
    public Optional<Origin> origin() {
        return Optional.ofNullable(origin);
    }

    /** As callers see it, at the weight that a split gives it. */
    public Endpoint endpoint() {
        return endpoint;
    }

    /** With its own weight. */
    public Endpoint registered() {
        return registered;
    }

    public boolean isListed() {
        return exclusion == null;
    }

    /** Why it is not listed. */
    public Optional<Exclusion> exclusion() {
        return Optional.ofNullable(exclusion);
    }

    /** Whether it could take calls if no split kept it out. */
    public boolean isAvailable() {
        return exclusion == null || exclusion instanceof Split;
    }

    /** What it adds to the weight of the service's list. */
    public int listedWeight() {
        return isListed() ? endpoint.weight() : 0;
    }

    String id() {
        return endpoint.id();
    }
}
