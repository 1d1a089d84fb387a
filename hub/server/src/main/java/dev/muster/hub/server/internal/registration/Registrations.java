package dev.muster.hub.server.internal.registration;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Listing;
import dev.muster.hub.protocol.internal.Registered;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.Caller;
import dev.muster.hub.server.internal.access.Permit;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.directory.Directory;
import dev.muster.hub.server.internal.directory.Withdrawals;
import dev.muster.hub.server.internal.extension.Extensions;
import dev.muster.hub.server.internal.extension.Participant;
import dev.muster.hub.server.internal.node.HubNode;
import dev.muster.hub.server.internal.observe.Cause;
import dev.muster.hub.server.internal.observe.Journal;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Peers;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Every change that a registrant can ask for. Each blocks for a bounded time, on a thread of the hub's that a client's
 * disconnect does not disturb, and fails with the {@link HubException} to answer.
 */
public final class Registrations {
    private final Parts hub;
    private final Settings settings;
    private final Duration lockTimeout;

    /** What a change works on. */
    public record Parts(
            UUID id,
            BoundedStore store,
            Authority authority,
            ChangeLocks locks,
            Extensions extensions,
            Directory directory,
            Removals removals,
            Withdrawals withdrawals,
            Journal journal,
            HubNode node,
            Capacity capacity) {}

    public Registrations(Parts hub, Settings settings) {
        this.hub = hub;
        this.settings = settings;
        this.lockTimeout = settings.duration(Setting.LOCK_TIMEOUT_MS);
    }

    public Registered register(Application application, Caller caller, Permit permit) {
        // Before anything that would tell a caller about a service that is not its own.
        application.check(permit, null);
        InstanceId owner = application.owner();
        hub.locks().checkOpen();
        hub.node().checkAddress(application.peer());
        List<Participant<?, ?>> participants =
                hub.extensions().admit(application.peer(), caller, application.payloads());
        return hub.locks().withRegistrationLock(owner, lockTimeout, () -> {
            if (application.isPlain()) {
                // A plain registrant's protocol has no step for "busy".
                hub.removals().deliverPending(owner);
                requireNonNull(application.services()).forEach(hub.directory()::checkNoPeerHasId);
            }
            StoreEntry prior = hub.authority().beginRegistration(application);
            try {
                application.check(permit, prior);
                return new Transaction(hub, application, participants, prior).run();
            } finally {
                hub.authority().endChange(owner);
            }
        });
    }

    /** When this returns, every extension has dropped the owner. */
    public void unregister(InstanceId owner, @Nullable UUID credential) {
        hub.locks().withRegistrationLock(owner, lockTimeout, () -> {
            StoreEntry entry = hub.authority().beginUnregistration(owner, credential);
            try {
                remove(entry);
                return true;
            } finally {
                hub.removals().deliverPending(owner);
                hub.authority().endChange(owner);
            }
        });
    }

    private void remove(StoreEntry entry) {
        WriteResult result = hub.removals().remove(entry.instanceId(), entry.incarnation(), Cause.WITHDREW);
        if (result instanceof WriteResult.Indeterminate) {
            if (hub.store().readBack(entry.record()) != BoundedStore.ReadBack.NOT_CURRENT) {
                throw unconfirmed();
            }
        } else if (!(result instanceof WriteResult.Applied)) {
            throw Authority.unknown(entry.instanceId());
        }
    }

    public void heartbeat(InstanceId owner, @Nullable UUID credential) {
        try {
            checkApplied(
                    owner,
                    hub.store()
                            .touch(
                                    owner,
                                    hub.authority().authorize(owner, credential).incarnation()));
        } catch (HubException e) {
            // Its owner is alive, and may have a long queue of returning registrants before it.
            StoreEntry reserved = hub.store().get(owner);
            if (e.code() == ErrorCode.RECOVERED
                    && reserved != null
                    && Authority.canRecover(reserved.record(), credential)) {
                hub.store().touch(owner, reserved.incarnation());
            }
            throw e;
        }
    }

    /** Lists the owner in a service, or with null takes it out. */
    public void setMembership(Authorization authorization, String service, @Nullable Listing listing) {
        InstanceId owner = authorization.owner();
        hub.locks().withOwnerLock(owner, lockTimeout, () -> {
            StoreEntry entry = hub.store().get(owner);
            if (entry == null || entry.incarnation() != authorization.incarnation()) {
                throw replaced();
            }
            Map<String, Endpoint> services = new HashMap<>(entry.record().services());
            if (listing == null) {
                services.remove(service);
            } else if (entry.record().plainId().isEmpty()) {
                services.put(
                        service, listing.applyTo(Peers.endpoint(entry.record().peer())));
            } else if (!services.containsKey(service)) {
                throw new HubException(
                        ErrorCode.CONFLICT, "a plain endpoint joins a service by POST " + Wire.ENDPOINTS);
            }
            if (services.size() > entry.record().services().size()) {
                Capacity.checkServices(services.size(), settings);
            }
            StoreRecord changed = entry.record().toBuilder().services(services).build();
            try (var room = hub.capacity().reserve(changed, entry)) {
                // Written even if it looks unchanged: an earlier, unconfirmed change may have reached the store alone.
                checkApplied(owner, hub.store().setServices(entry, services));
                hub.directory().set(new StoreEntry(changed, entry.incarnation()));
            }
            Endpoint before = entry.record().services().get(service);
            if (before == null && listing != null) {
                hub.journal().moved(service, requireNonNull(services.get(service)), Cause.JOINED);
            } else if (before != null && listing == null) {
                hub.journal().moved(service, before, Cause.WITHDREW);
            }
            return true;
        });
    }

    /** The id under which services list the owner, or did until it left them. */
    public String endpointId(Authorization owner) {
        return Optional.ofNullable(hub.store().get(owner.owner()))
                .flatMap(entry -> entry.record().plainId())
                .orElse(owner.owner().toString());
    }

    /**
     * Refuses a heartbeat or a membership whose body asks for what only a registration can change. It may repeat what is registered.
     *
     * @param setsListing the request does set a peer's weight and metadata
     */
    public void checkUnchanged(InstanceId owner, JsonValue body, boolean setsListing) {
        StoreEntry entry = hub.store().get(owner);
        if (entry == null) {
            return;
        }
        StoreRecord record = entry.record();
        Map<String, Predicate<Endpoint>> matches = new LinkedHashMap<>();
        matches.put("host", listed -> listed.host().equals(body.get("host").parsed(Hosts::canonical)));
        matches.put("port", listed -> listed.port() == body.get("port").intValue());
        matches.put(
                "ttl_ms",
                listed -> record.ttl().toMillis() == body.get("ttl_ms").longValue());
        if (!setsListing || record.plainId().isPresent()) {
            matches.put(
                    "weight", listed -> listed.weight() == body.get("weight").intValue());
            matches.put(
                    "metadata",
                    listed -> listed.metadata().equals(body.get("metadata").tree()));
        }
        Collection<Endpoint> endpoints =
                record.plainId().isEmpty() && record.services().isEmpty()
                        ? List.of(Peers.endpoint(record.peer()))
                        : record.services().values();
        matches.forEach((field, isSame) -> {
            if (body.get(field).tree() != null
                    && !endpoints.isEmpty()
                    && endpoints.stream().noneMatch(isSame)) {
                throw new HubException(
                        ErrorCode.CONFLICT,
                        "this request cannot change \"" + field + "\""
                                + (record.plainId().isPresent()
                                        ? ": send the endpoint whole, with its credential, to POST " + Wire.ENDPOINTS
                                        : " of a peer"));
            }
        });
    }

    public boolean isMember(Authorization owner, String service) {
        StoreEntry entry = hub.store().get(owner.owner());
        return entry != null && entry.record().services().containsKey(service);
    }

    /** Lists an entry that the store held before this hub started, unless it has gone since. */
    public void restore(StoreEntry entry) {
        hub.locks().withOwnerLock(entry.instanceId(), Deadline.FOREVER, () -> {
            if (hub.store().get(entry.instanceId()) != null) {
                hub.directory().set(entry);
            }
            return true;
        });
    }

    private static void checkApplied(InstanceId owner, WriteResult result) {
        switch (result) {
            case WriteResult.Applied applied -> {}
            case WriteResult.NotFound notFound -> throw Authority.unknown(owner);
            case WriteResult.Stale stale -> throw replaced();
            case WriteResult.Conflict conflict -> throw replaced();
            case WriteResult.Indeterminate unknown -> throw unconfirmed();
        }
    }

    private static HubException replaced() {
        return new HubException(ErrorCode.CONFLICT, "the registration ended or was replaced meanwhile")
                .withReason(Wire.REASON_REPLACED);
    }

    private static HubException unconfirmed() {
        return new HubException(ErrorCode.UNAVAILABLE, "the hub's store did not confirm the change: try again");
    }
}
