package dev.muster.hub.server.internal.registration;

import static java.util.Objects.requireNonNullElse;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Attempt;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import java.util.List;
import java.util.Locale;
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
 * reservation is read from the store, it can neither outlive its entry nor be missed for one.
 */
public final class Authority {
    private final HubStore store;
    private final Map<InstanceId, Standing> owners = new ConcurrentHashMap<>();

    private final SpentAttempts spentAttempts = new SpentAttempts();

    private final LongAdder returns = new LongAdder();

    private record Key(UUID credential, Grant grant) {}

    /** @param undelivered the latest incarnation whose removal the extensions have yet to hear of, or 0 */
    private record Standing(@Nullable Key key, boolean changing, long undelivered) {
        static final Standing NONE = new Standing(null, false, 0);

        boolean isBusy() {
            return changing || (key == null && undelivered != 0);
        }
    }

    public Authority(HubStore store) {
        this.store = store;
    }

    /** Checks the credential of a heartbeat or another change to a registration's state. */
    public Authorization authorize(InstanceId owner, @Nullable UUID credential) {
        Key key = settled(owner).key();
        if (key != null) {
            return check(key, credential);
        }
        if (store.get(owner) == null) {
            throw unknown(owner);
        }
        throw credential == null
                ? refused(null)
                : new HubException(ErrorCode.RECOVERED, "the entry is reserved: register again, with the credential");
    }

    /** Lets a registration begin, and returns the entry that it replaces. The caller holds the owner's lock. */
    @Nullable
    StoreEntry beginRegistration(Application application) {
        Standing standing = settled(application.owner());
        StoreEntry prior = store.get(application.owner());
        if (application.attempt() != null) {
            spentAttempts.check(application.attempt(), prior);
        }
        if (prior != null) {
            checkClaim(application, standing.key(), prior.record());
        } else if (application.credential() != null) {
            throw new HubException(ErrorCode.UNAUTHORIZED, "that registration is gone: register without a credential")
                    .withReason(Wire.REASON_EXPIRED);
        }

        markChanging(application.owner());
        return prior;
    }

    /** How many reserved entries have been replaced. */
    public long returns() {
        return returns.sum();
    }

    private static void checkClaim(Application application, @Nullable Key key, StoreRecord prior) {
        if (application.isPlain() && prior.plainId().isEmpty()) {
            throw new HubException(ErrorCode.CONFLICT, "a registered peer holds the instance id of this endpoint");
        }
        Attempt attempt = application.attempt();
        if (attempt != null && Secrets.matches(prior.attemptDigest(), attempt.key())) {
            return;
        }
        if (!application.isPlain() || application.credential() != null) {
            checkOwnership(key, prior, application.credential());
        } else if (application.kind() == Application.Kind.PLAIN_IF_ABSENT) {
            throw new HubException(ErrorCode.CONFLICT, "the service has an endpoint with this id")
                    .withReason(Wire.REASON_PRESENT);
        }
    }

    /** Lets an unregistration begin, and returns the entry to remove. The caller holds the owner's lock. */
    StoreEntry beginUnregistration(InstanceId owner, @Nullable UUID credential) {
        Standing standing = settled(owner);
        StoreEntry entry = store.get(owner);
        if (entry == null) {
            throw unknown(owner);
        }
        checkOwnership(standing.key(), entry.record(), credential);
        markChanging(owner);
        return entry;
    }

    private static void checkOwnership(@Nullable Key key, StoreRecord record, @Nullable UUID credential) {
        if (key != null) {
            check(key, credential);
        } else if (!canRecover(record, credential)) {
            throw refused(credential);
        }
    }

    static boolean canRecover(StoreRecord record, @Nullable UUID credential) {
        return !record.isPinned()
                && (Secrets.matches(record.acceptedDigest(), credential)
                        || Secrets.matches(record.pendingDigest(), credential));
    }

    private static Grant check(Key key, @Nullable UUID credential) {
        if (credential == null || !Secrets.same(key.credential(), credential)) {
            throw refused(credential);
        }
        return key.grant();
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

    /** Refuses what needs the store to be live. */
    public void checkLive() {
        Continuity continuity = store.continuity();
        if (continuity != Continuity.LIVE) {
            throw HubException.notReady(
                    "the hub's store is " + continuity.name().toLowerCase(Locale.ROOT));
        }
    }

    private Standing settled(InstanceId owner) {
        checkLive();
        Standing standing = standing(owner);
        if (standing.isBusy()) {
            throw new HubException(ErrorCode.BUSY, "instance " + owner + " is in the middle of a change: try again");
        }
        return standing;
    }

    /** Makes a credential work, unless its incarnation has already left the store. */
    boolean grant(Grant grant, UUID credential) {
        Standing after = update(
                grant.owner(),
                now -> now.undelivered() >= grant.incarnation()
                        ? now
                        : new Standing(new Key(credential, grant), false, now.undelivered()));
        return !after.changing();
    }

    /** Stops the owner's credential, for a change that is under way and may have left another record. */
    void revoke(InstanceId owner) {
        update(owner, now -> new Standing(null, true, now.undelivered()));
    }

    /** Call before the prior credential is revoked. */
    void replaced(StoreEntry prior) {
        if (standing(prior.instanceId()).key() == null) {
            returns.increment();
        }
        spentAttempts.remember(prior.record());
    }

    void endChange(InstanceId owner) {
        update(owner, now -> new Standing(now.key(), false, now.undelivered()));
    }

    /** Notes that an incarnation left the store. Its credential stops working at once. Never blocks. */
    void removed(StoreEntry entry) {
        long incarnation = entry.incarnation();
        spentAttempts.remember(entry.record());
        update(entry.instanceId(), now -> {
            Key survivor = now.key() != null && now.key().grant().incarnation() > incarnation ? now.key() : null;
            return new Standing(survivor, now.changing(), Math.max(now.undelivered(), incarnation));
        });
    }

    /** The latest incarnation whose removal is undelivered, or 0. */
    long undelivered(InstanceId owner) {
        return standing(owner).undelivered();
    }

    void delivered(InstanceId owner, long incarnation) {
        update(owner, now -> now.undelivered() > incarnation ? now : new Standing(now.key(), now.changing(), 0));
    }

    List<InstanceId> ownersWithUndelivered() {
        return owners.keySet().stream().filter(owner -> undelivered(owner) != 0).toList();
    }

    private void markChanging(InstanceId owner) {
        update(owner, now -> new Standing(now.key(), true, now.undelivered()));
    }

    private Standing standing(InstanceId owner) {
        return owners.getOrDefault(owner, Standing.NONE);
    }

    private Standing update(InstanceId owner, UnaryOperator<Standing> change) {
        Standing after = owners.compute(owner, (id, before) -> {
            Standing next = change.apply(requireNonNullElse(before, Standing.NONE));
            return next.equals(Standing.NONE) ? null : next;
        });
        return requireNonNullElse(after, Standing.NONE);
    }
}
