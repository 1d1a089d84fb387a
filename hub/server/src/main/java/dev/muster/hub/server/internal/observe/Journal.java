package dev.muster.hub.server.internal.observe;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.hub.protocol.internal.HubStatusBody;
import dev.muster.hub.server.spi.StoreRecord;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs and counts each registration and removal, and keeps the latest changes to services. Callers hold the owner's lock. */
public final class Journal {
    /** A name of its own, so that it can be routed or silenced whatever this class is called. */
    private static final Logger LOG = LoggerFactory.getLogger("dev.muster.hub.Registrations");

    private static final int KEPT = 100;
    private static final int MAX_LOGGED_SERVICES = 16;

    private final Deque<HubStatus.Change> recent = new ArrayDeque<>();
    private final Map<Cause, LongAdder> counts = new EnumMap<>(Cause.class);

    public Journal() {
        Stream.of(Cause.values()).forEach(cause -> counts.put(cause, new LongAdder()));
    }

    /** A registration, in place of {@code prior} if there was one. */
    public void registered(StoreRecord record, @Nullable StoreRecord prior, boolean bySameOwner) {
        if (prior != null && !bySameOwner) {
            removed(prior, Cause.REPLACED);
        }
        Map<String, Endpoint> before = prior != null && bySameOwner ? prior.services() : Map.of();
        Cause cause = prior != null && bySameOwner ? Cause.RETURNED : Cause.REGISTERED;
        log("Registered", record, cause);
        record.services().forEach((service, endpoint) -> {
            if (!before.containsKey(service)) {
                keep(service, endpoint, cause == Cause.RETURNED ? Cause.JOINED : cause);
            }
        });
        before.forEach((service, endpoint) -> {
            if (!record.services().containsKey(service)) {
                keep(service, endpoint, Cause.WITHDREW);
            }
        });
    }

    public void removed(StoreRecord record, Cause cause) {
        if (!record.isPinned()) {
            log("Removed", record, cause);
            record.services().forEach((service, endpoint) -> keep(service, endpoint, cause));
        }
    }

    /** A change to one service that leaves the registration as it is. */
    public void moved(String service, Endpoint endpoint, Cause cause) {
        LOG.info("{} {} {}", describe(endpoint), cause.isArrival ? "joined" : "withdrew from", service);
        keep(service, endpoint, cause);
    }

    private void log(String verb, StoreRecord record, Cause cause) {
        requireNonNull(counts.get(cause)).increment();
        if (LOG.isInfoEnabled()) {
            String listed = record.services().entrySet().stream()
                    .limit(MAX_LOGGED_SERVICES)
                    .map(listing -> " " + describe(listing.getValue()) + " in " + listing.getKey())
                    .collect(Collectors.joining(","));
            LOG.info(
                    "{}{} (instance {}): {}",
                    verb,
                    listed.isEmpty()
                            ? record.plainId().map(id -> " " + Text.quote(id)).orElse(" a peer")
                            : listed,
                    record.peer().instanceId(),
                    cause == Cause.REGISTERED ? "new" : cause.word().replace('_', ' '));
        }
    }

    private static String describe(Endpoint endpoint) {
        return endpoint.id().equals(endpoint.address())
                ? endpoint.address()
                : Text.quote(endpoint.id()) + " at " + endpoint.address();
    }

    private synchronized void keep(String service, Endpoint endpoint, Cause cause) {
        recent.addFirst(new HubStatusBody.Change(
                Instant.now(), service, endpoint.id(), endpoint.address(), cause.isArrival, cause.word()));
        if (recent.size() > KEPT) {
            recent.removeLast();
        }
    }

    /** The newest first. */
    public synchronized List<HubStatus.Change> recent() {
        return List.copyOf(recent);
    }

    long count(Cause cause) {
        return requireNonNull(counts.get(cause)).sum();
    }
}
