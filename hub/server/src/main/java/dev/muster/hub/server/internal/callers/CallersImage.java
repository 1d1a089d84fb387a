package dev.muster.hub.server.internal.callers;

import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.limits.Client;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * All that a hub knows of its callers at one moment, but for the withdrawals under way. Times are those of the {@link CallerLog}.
 *
 * @param protocols of the callers that do not speak the hub's own
 */
public record CallersImage(
        long lastTicket,
        List<Remembered> callers,
        List<Doubt> doubts,
        List<Session> sessions,
        List<PlainWatch> watches,
        Map<UUID, String> protocols,
        List<Poller> pollers) {
    /** One that reads a service until some time, and may use each list for {@code cacheNanos}. */
    public record Poller(ServiceKey service, String name, String protocol, long readsUntilNanos, long cacheNanos) {}

    /** The fields are those of {@link CallerState}. {@code forgetNanos} is null while it is connected. */
    public record Remembered(
            UUID id,
            String name,
            Client client,
            Set<ServiceKey> follows,
            long lastSeq,
            boolean silent,
            @Nullable Long leavingSinceNanos,
            @Nullable Long graceEndsNanos,
            @Nullable Long forgetNanos) {}

    /** A time during which a service, or with none every service, may have a caller that is not on record. */
    public record Doubt(@Nullable ServiceKey service, long endsNanos, String reason) {}

    /** An open session, and the hub that has its connection. */
    public record Session(UUID hub, CallerEvent.Connected opened) {}

    /** An open watch that cannot acknowledge, and the hub that has its connection. */
    public record PlainWatch(UUID hub, CallerEvent.WatchOpened opened) {}
}
