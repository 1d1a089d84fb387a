package dev.muster.hub.server.internal.history;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The log's lines about registrations. A log may block, so these are written outside the store's listener. */
public final class RegistrationLog {
    /** This has a name of its own, so that it can be routed or silenced whatever this class is called. */
    private static final Logger LOG = LoggerFactory.getLogger("dev.muster.hub.Registrations");

    private static final int MAX_LOGGED_SERVICES = 16;

    private RegistrationLog() {}

    public static void registered(StoreRecord record, @Nullable StoreEntry prior) {
        Cause cause = prior == null ? Cause.REGISTERED : Cause.ofReplacement(prior.record(), record);
        if (prior != null && cause != Cause.RETURNED) {
            log("Removed", prior.record(), Cause.REPLACED);
        }
        log("Registered", record, cause);
    }

    public static void removed(StoreChange.Removed removal) {
        log("Removed", removal.before().record(), Cause.of(removal.cause()));
    }

    /** A change to one service that leaves the registration as it is. */
    public static void moved(String service, @Nullable Endpoint before, @Nullable Endpoint after) {
        if (before == null && after != null) {
            LOG.info("{} joined {}", describe(after), service);
        } else if (before != null && after == null) {
            LOG.info("{} withdrew from {}", describe(before), service);
        }
    }

    private static void log(String verb, StoreRecord record, Cause cause) {
        if (LOG.isInfoEnabled() && !record.isPinned()) {
            String listed = record.services().entrySet().stream()
                    .limit(MAX_LOGGED_SERVICES)
                    .map(listing -> " " + describe(listing.getValue()) + " in "
                            + new ServiceKey(record.namespace(), listing.getKey()))
                    .collect(Collectors.joining(","));
            LOG.info(
                    "{}{} (instance {}): {}",
                    verb,
                    listed.isEmpty()
                            ? record.plainId().map(id -> " " + Text.quote(id)).orElse(" a peer")
                            : listed,
                    record.instanceId(),
                    cause == Cause.REGISTERED ? "new" : cause.word().replace('_', ' '));
        }
    }

    private static String describe(Endpoint endpoint) {
        return endpoint.id().equals(endpoint.address())
                ? endpoint.address()
                : Text.quote(endpoint.id()) + " at " + endpoint.address();
    }
}
