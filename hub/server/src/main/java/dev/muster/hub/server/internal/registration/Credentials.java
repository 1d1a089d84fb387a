package dev.muster.hub.server.internal.registration;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Attempt;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.internal.access.Secrets;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Knows each owner's credential, and so what a request may do. Checking is one lock-free lookup.
 *
 * <p>An owner is <em>busy</em> during a change or until its removal is delivered, <em>active</em> while it has a
 * credential, <em>reserved</em> if it has none but the store has its entry, and otherwise <em>unknown</em>. Since a
 * reservation is read from the store, it can neither outlive its entry nor be missed for one. Where credentials are
 * stored, an owner is active for as long as it has an entry.
 */
public final class Credentials {
    private static final int MAX_UNCONFIRMED = 16_384;

    private final TimedStore store;
    private final boolean stored;
    private final Map<InstanceId, OwnerStatus> owners = new ConcurrentHashMap<>();

    private final SpentAttempts spentAttempts = new SpentAttempts();

    /** The writes whose owners were told to try again with their old credentials. Each may yet be applied. */
    private final Map<UUID, Boolean> unconfirmed = LruMaps.map(MAX_UNCONFIRMED);

    private final LongAdder recoveries = new LongAdder();

    private record Current(UUID credential, Grant grant) {}

    /** @param undelivered the latest incarnation whose removal the extensions have yet to hear of, or 0 */
    private record OwnerStatus(@Nullable Current current, boolean changing, long undelivered) {
        static final OwnerStatus NONE = new OwnerStatus(null, false, 0);

        boolean isBusy() {
            return changing || (current == null && undelivered != 0);
        }
    }

    /** @param stored whether a credential works by its digest in the store, on any hub and after a restart */
    public Credentials(TimedStore store, boolean stored) {
        this.stored = stored;
        this.store = store;
    }

    /** Checks the credential of a heartbeat or another change to a registration's state. */
    public Authorization authorize(InstanceId owner, @Nullable UUID credential) {
        Current current = statusIfNotBusy(owner).current();
        if (current != null) {
            return check(current, credential);
        }
        StoreEntry entry = store.get(owner);
        if (entry == null) {
            throw unknown(owner);
        }
        if (stored) {
            checkOwnership(null, entry.record(), credential);
            return new Grant(owner, entry.incarnation(), entry.record().epoch().orElseThrow());
        }
        throw credential == null
                ? refused(null)
                : new HubException(ErrorCode.RECOVERED, "the entry is reserved: register again, with the credential");
    }

    /** Lets a registration begin, and returns the entry that it replaces. The caller holds the owner's lock. */
    @Nullable
    StoreEntry beginRegistration(RegistrationRequest request) {
        OwnerStatus status = statusIfNotBusy(request.owner());
        StoreEntry prior = store.get(request.owner());
        if (request.attempt() != null) {
            spentAttempts.check(request.attempt(), prior);
        }
        if (prior != null) {
            checkClaim(request, status.current(), prior.record());
        } else if (request.credential() != null) {
            throw new HubException(ErrorCode.UNAUTHORIZED, "that registration is gone: register without a credential")
                    .withReason(Wire.REASON_EXPIRED);
        }

        markChanging(request.owner());
        return prior;
    }

    /** How many reserved entries have been replaced. */
    public long recoveries() {
        return recoveries.sum();
    }

    private void checkClaim(RegistrationRequest request, @Nullable Current current, StoreRecord prior) {
        if (request.plainId() != null && prior.plainId().isEmpty()) {
            throw new HubException(ErrorCode.CONFLICT, "a registered peer holds the instance id of this endpoint");
        }
        Attempt attempt = request.attempt();
        if (attempt != null && Secrets.matches(prior.attemptDigest(), attempt.key())) {
            return;
        }
        if (unconfirmed.containsKey(prior.op()) && canRecover(prior, request.credential())) {
            return;
        }
        if (request.plainId() == null || request.credential() != null) {
            checkOwnership(current, prior, request.credential());
        } else if (request.ifAbsent()) {
            throw new HubException(ErrorCode.CONFLICT, "the service has an endpoint with this id")
                    .withReason(Wire.REASON_PRESENT);
        }
    }

    /** Lets an unregistration begin, and returns the entry to remove. The caller holds the owner's lock. */
    StoreEntry beginUnregistration(InstanceId owner, @Nullable UUID credential) {
        OwnerStatus status = statusIfNotBusy(owner);
        StoreEntry entry = store.get(owner);
        if (entry == null) {
            throw unknown(owner);
        }
        checkOwnership(status.current(), entry.record(), credential);
        markChanging(owner);
        return entry;
    }

    private void checkOwnership(@Nullable Current current, StoreRecord record, @Nullable UUID credential) {
        if (current != null) {
            check(current, credential);
        } else if (!(stored ? Secrets.matches(record.pendingDigest(), credential) : canRecover(record, credential))) {
            throw refused(credential);
        }
    }

    static boolean canRecover(StoreRecord record, @Nullable UUID credential) {
        return !record.isPinned()
                && (Secrets.matches(record.acceptedDigest(), credential)
                        || Secrets.matches(record.pendingDigest(), credential));
    }

    private static Grant check(Current current, @Nullable UUID credential) {
        if (credential == null || !Secrets.same(current.credential(), credential)) {
            throw refused(credential);
        }
        return current.grant();
    }

    private static HubException refused(@Nullable UUID credential) {
        return credential == null
                ? new HubException(
                        ErrorCode.UNAUTHORIZED,
                        "this instance is registered: send its credential in the " + Wire.CREDENTIAL_HEADER + " header")
                : new HubException(
                                ErrorCode.UNAUTHORIZED,
                                "this is not the credential of the instance's current registration")
                        .withReason(Wire.REASON_REPLACED);
    }

    static HubException unknown(InstanceId owner) {
        return new HubException(
                        ErrorCode.NOT_FOUND, "instance " + owner + " is not registered; if it was, register again")
                .withReason(Wire.REASON_EXPIRED);
    }

    private OwnerStatus statusIfNotBusy(InstanceId owner) {
        store.checkLive();
        OwnerStatus status = status(owner);
        if (status.isBusy()) {
            throw new HubException(ErrorCode.BUSY, "instance " + owner + " is in the middle of a change: try again");
        }
        return status;
    }

    /** Makes a credential work, unless its incarnation has already left the store. */
    boolean grant(Grant grant, UUID credential) {
        OwnerStatus after = update(
                grant.owner(),
                now -> now.undelivered() >= grant.incarnation()
                        ? now
                        : new OwnerStatus(stored ? null : new Current(credential, grant), false, now.undelivered()));
        return !after.changing();
    }

    /** Stops the owner's credential, for a change that is under way and may have left another record. */
    void revoke(InstanceId owner) {
        update(owner, now -> new OwnerStatus(null, true, now.undelivered()));
    }

    /** As {@link #revoke}, for a write of which the store cannot say whether it will apply. */
    void unconfirmed(StoreRecord record) {
        unconfirmed.put(record.op(), true);
        revoke(record.instanceId());
    }

    /** Call before the prior credential is revoked. */
    void replaced(StoreEntry prior) {
        if (!stored && status(prior.instanceId()).current() == null) {
            recoveries.increment();
        }
    }

    /** Notes that a record has given way to another, through any hub. */
    void superseded(StoreRecord record) {
        spentAttempts.remember(record);
    }

    void endChange(InstanceId owner) {
        update(owner, now -> new OwnerStatus(now.current(), false, now.undelivered()));
    }

    /** Notes that an incarnation left the store. Its credential stops working at once. Never blocks. */
    void removed(StoreEntry entry) {
        long incarnation = entry.incarnation();
        spentAttempts.remember(entry.record());
        update(entry.instanceId(), now -> {
            Current survivor =
                    now.current() != null && now.current().grant().incarnation() > incarnation ? now.current() : null;
            return new OwnerStatus(survivor, now.changing(), Math.max(now.undelivered(), incarnation));
        });
    }

    /** The latest incarnation whose removal is undelivered, or 0. */
    long undelivered(InstanceId owner) {
        return status(owner).undelivered();
    }

    void delivered(InstanceId owner, long incarnation) {
        update(owner, now -> now.undelivered() > incarnation ? now : new OwnerStatus(now.current(), now.changing(), 0));
    }

    List<InstanceId> ownersWithUndelivered() {
        return owners.keySet().stream().filter(owner -> undelivered(owner) != 0).toList();
    }

    private void markChanging(InstanceId owner) {
        update(owner, now -> new OwnerStatus(now.current(), true, now.undelivered()));
    }

    private OwnerStatus status(InstanceId owner) {
        return owners.getOrDefault(owner, OwnerStatus.NONE);
    }

    private OwnerStatus update(InstanceId owner, UnaryOperator<OwnerStatus> change) {
        OwnerStatus after = owners.compute(owner, (id, before) -> {
            OwnerStatus next = change.apply(requireNonNullElse(before, OwnerStatus.NONE));
            return next.equals(OwnerStatus.NONE) ? null : next;
        });
        return requireNonNullElse(after, OwnerStatus.NONE);
    }
}
