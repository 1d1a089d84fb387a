package dev.muster.hub.server.internal.registration;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.access.Secrets;
import dev.muster.hub.server.internal.catalog.CheckFailure;
import dev.muster.hub.server.internal.catalog.PlainIds;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.internal.history.RegistrationLog;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Writes the frontends' registrations. Their instance ids are apart from all others, so none can replace or remove a native one.
 * Each command blocks for a bounded time, and fails with the {@link HubException} to answer.
 */
public final class ForeignRegistrar {
    private static final int MAX_TRIES = 16;
    private static final int MAX_DETAILS_CHARS = 64 * 1024;

    private final TimedStore store;
    private final ChangeLocks locks;
    private final Capacity capacity;

    public ForeignRegistrar(TimedStore store, ChangeLocks locks, Capacity capacity) {
        this.store = store;
        this.locks = locks;
        this.capacity = capacity;
    }

    /**
     * Has {@code edit} make a registration's next value from its present one, again if another hub gets in between. An empty
     * result changes nothing, and any other starts the TTL afresh.
     *
     * @return what it is now
     */
    public Optional<ForeignRegistration> write(
            String protocol,
            ServiceKey service,
            String id,
            Client client,
            UnaryOperator<Optional<ForeignRegistration>> edit) {
        InstanceId owner = PlainIds.ofForeign(service, id);
        return withLock(owner, (prior, seen) -> {
            Optional<ForeignRegistration> before =
                    Optional.ofNullable(prior).map(entry -> checkIsOwn(entry, protocol, id));
            Optional<ForeignRegistration> after = edit.apply(before);
            if (after.isEmpty()) {
                return Optional.of(before);
            }
            // What the hub's own checks add must not be refused.
            if (!client.equals(Client.HUB)
                    && !after.equals(before)
                    && after.get().origin().details().length() > MAX_DETAILS_CHARS) {
                throw new MalformedException("a registration may have up to 64 KiB");
            }
            boolean done = (prior != null && after.equals(before))
                    ? applied(store.touch(owner, prior.incarnation()))
                    : put(recordOf(after.get(), prior), prior, client, seen);
            if (done && !after.equals(before)) {
                noteHealth(before, after.get());
            }
            return done ? Optional.of(after) : Optional.empty();
        });
    }

    private static ForeignRegistration checkIsOwn(StoreEntry entry, String protocol, String id) {
        return ForeignRegistration.of(entry.record())
                .filter(found -> found.origin().protocol().equals(protocol))
                .orElseThrow(() -> new HubException(
                        ErrorCode.CONFLICT, "a client of another protocol has registered the id " + Text.quote(id)));
    }

    private static StoreRecord recordOf(ForeignRegistration registration, @Nullable StoreEntry prior) {
        return builder(registration.instance(), registration.service().namespace(), registration.ttl(), prior)
                .plainId(registration.endpoint().id())
                .services(Map.of(registration.service().name(), registration.endpoint()))
                .extensions(OriginFormat.write(registration.origin()))
                .build();
    }

    /** Nobody has the secrets of these digests. Keeping the attempt's makes a change count as the same owner's. */
    private static StoreRecord.Builder builder(
            InstanceId owner, String namespace, Duration ttl, @Nullable StoreEntry prior) {
        String attempt = Optional.ofNullable(prior)
                .flatMap(entry -> entry.record().attemptDigest())
                .orElseGet(() -> Secrets.digest(UUID.randomUUID()));
        return StoreRecord.builder(owner, UUID.randomUUID(), ttl)
                .namespace(namespace)
                .epoch(UUID.randomUUID())
                .digests(null, attempt)
                .attempt(attempt, 0);
    }

    private boolean put(StoreRecord record, @Nullable StoreEntry prior, Client client, long seen) {
        try (var room = capacity.reserve(client, record)) {
            boolean done = applied(store.put(record, prior == null ? HubStore.ABSENT : prior.incarnation(), seen));
            if (done && prior == null) {
                RegistrationLog.registered(record, null);
            }
            return done;
        }
    }

    private void noteHealth(Optional<ForeignRegistration> before, ForeignRegistration after) {
        Optional<CheckFailure> failure = after.origin().failure();
        if (before.filter(earlier -> earlier.origin().failure().isPresent() != failure.isPresent())
                .isPresent()) {
            ServiceKey service = after.service();
            store.note(Event.of(
                            service.namespace(),
                            failure.isEmpty() ? "check_passed" : "check_failed",
                            service.name(),
                            after.endpoint())
                    .withDetail(failure.map(CheckFailure::reason).orElse(null)));
        }
    }

    /** Removes it if it still meets the condition, and returns whether it did. */
    public boolean remove(
            ForeignRegistration registration, Predicate<ForeignRegistration> condition, RemovalCause cause) {
        return remove(
                registration.instance(),
                record -> ForeignRegistration.of(record)
                        .filter(now -> now.origin()
                                        .protocol()
                                        .equals(registration.origin().protocol())
                                && condition.test(now))
                        .isPresent(),
                cause);
    }

    private boolean remove(InstanceId owner, Predicate<StoreRecord> condition, RemovalCause cause) {
        return withLock(
                owner,
                (prior, seen) -> prior == null || !condition.test(prior.record())
                        ? Optional.of(false)
                        : Optional.of(true)
                                .filter(removed -> applied(store.remove(owner, prior.incarnation(), cause))));
    }

    /**
     * Starts a timer afresh, and returns whether it was still running. A timer is a record in no service, so that any hub can
     * renew it, and it stands still while the hubs cannot take renewals.
     */
    public boolean renewTimer(ServiceKey service, String name, Duration ttl, Client client) {
        InstanceId owner = PlainIds.ofTimer(service, name);
        return withLock(owner, (prior, seen) -> {
            boolean done = (prior != null && prior.record().ttl().equals(ttl))
                    ? applied(store.touch(owner, prior.incarnation()))
                    : put(
                            builder(owner, service.namespace(), ttl, prior)
                                    .plainId("the timer of a check in " + service.name())
                                    .build(),
                            prior,
                            client,
                            seen);
            return done ? Optional.of(prior != null) : Optional.empty();
        });
    }

    public boolean isTimerRunning(ServiceKey service, String name) {
        return store.get(PlainIds.ofTimer(service, name)) != null;
    }

    public void stopTimer(ServiceKey service, String name) {
        remove(PlainIds.ofTimer(service, name), record -> true, RemovalCause.WITHDREW);
    }

    /** One try at a change. Empty if the entry has changed meanwhile. */
    private interface Attempt<T> {
        Optional<T> run(@Nullable StoreEntry prior, long seen);
    }

    /** No credential tells these registrants apart, so each change is made to the cluster's latest state. */
    private <T> T withLock(InstanceId owner, Attempt<T> attempt) {
        store.checkLive();
        locks.checkOpen();
        return locks.withRegistrationLock(owner, () -> {
            for (int tries = 0; tries < MAX_TRIES; tries++) {
                store.catchUp();
                Optional<T> result = store.onCurrentState(() -> {
                    long seen = store.position();
                    return attempt.run(store.get(owner), seen);
                });
                if (result.isPresent()) {
                    return result.get();
                }
            }
            throw new HubException(ErrorCode.BUSY, "the registration keeps changing: try again");
        });
    }

    private static boolean applied(WriteResult result) {
        if (result instanceof WriteResult.Indeterminate) {
            throw new HubException(ErrorCode.UNAVAILABLE, "the hub's store did not confirm the change: try again");
        }
        return result instanceof WriteResult.Applied;
    }
}
