package dev.muster.hub.server.internal.registration;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.Caller;
import dev.muster.hub.server.internal.access.Permit;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.extension.Extensions;
import dev.muster.hub.server.internal.extension.Participant;
import dev.muster.hub.server.internal.history.RegistrationLog;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.node.HubNode;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Makes registrations. Each blocks for a bounded time, on a thread that the client's disconnect does not disturb, and fails
 * with the {@link HubException} to answer.
 *
 * <p>A failure before the write leaves the prior registration as it was. A failure after it removes the registration, the
 * prior one included: writing the prior one back would be a second write, which could fail too.
 */
public final class Registrar {
    private final TimedStore store;
    private final Credentials credentials;
    private final ChangeLocks locks;
    private final Capacity capacity;
    private final Extensions extensions;
    private final Removals removals;
    private final Catalog catalog;
    private final HubNode node;

    /** What a new registration's owner is given. */
    public record Issued(UUID credential, UUID epoch) {
        @Override
        public String toString() {
            return "Issued[epoch " + epoch + "]";
        }
    }

    public Registrar(
            TimedStore store,
            Credentials credentials,
            ChangeLocks locks,
            Capacity capacity,
            Extensions extensions,
            Removals removals,
            Catalog catalog,
            HubNode node) {
        this.store = store;
        this.credentials = credentials;
        this.locks = locks;
        this.capacity = capacity;
        this.extensions = extensions;
        this.removals = removals;
        this.catalog = catalog;
        this.node = node;
    }

    public Issued register(RegistrationRequest request, Caller caller, Permit permit, Client client) {
        // This comes before anything that would tell a caller about a service that is not its own.
        request.check(permit, null);
        locks.checkOpen();
        Optional.ofNullable(request.address()).ifPresent(node::checkAddress);
        List<Participant<?, ?>> participants = extensions.admit(request.peer(), caller, request.payloads());
        return locks.withRegistrationLock(
                request.owner(),
                () -> store.onCurrentState(() -> tryToRegister(request, participants, permit, client)));
    }

    private Issued tryToRegister(
            RegistrationRequest request, List<Participant<?, ?>> participants, Permit permit, Client client) {
        long seen = store.position();
        if (request.plainId() != null) {
            // A plain registrant's protocol has no step for "busy".
            removals.deliverPending(request.owner());
            requireNonNull(request.services())
                    .forEach((name, endpoint) ->
                            checkIdIsFree(new ServiceKey(request.namespace(), name), endpoint.id()));
        }
        StoreEntry prior = credentials.beginRegistration(request);
        try {
            request.check(permit, prior);
            return new Transaction(request, participants, prior).run(client, seen);
        } finally {
            credentials.endChange(request.owner());
        }
    }

    private void checkIdIsFree(ServiceKey service, String id) {
        Member.Kind holder = catalog.member(service, id).map(Member::kind).orElse(Member.Kind.PLAIN);
        if (holder == Member.Kind.PEER || holder == Member.Kind.STATIC) {
            throw new HubException(
                    ErrorCode.CONFLICT,
                    (holder == Member.Kind.PEER ? "a registered peer" : "a static endpoint, which an operator added,")
                            + " has the id " + id + " in " + service);
        }
    }

    /** One registration, from the moment that it holds the lock and its credential is accepted. */
    private final class Transaction {
        private final RegistrationRequest request;
        private final List<Participant<?, ?>> participants;
        private final @Nullable StoreEntry prior;
        private final InstanceId owner;

        Transaction(RegistrationRequest request, List<Participant<?, ?>> participants, @Nullable StoreEntry prior) {
            this.request = request;
            this.participants = participants;
            this.prior = prior;
            this.owner = request.owner();
        }

        Issued run(Client client, long seen) {
            Issued issued = new Issued(UUID.randomUUID(), UUID.randomUUID());
            StoreRecord record = request.toRecord(prior, issued.epoch, issued.credential);
            try (var room = capacity.reserve(client, record)) {
                participants.forEach(Participant::prepare);
                commit(record, new Grant(owner, write(record, seen), issued.epoch), issued.credential);
                return issued;
            } catch (HubException failure) {
                boolean ownsNothing = request.credential() != null && isPriorGone();
                throw failure.code() == ErrorCode.INTERNAL && ownsNothing ? lost(Text.describe(failure)) : failure;
            } finally {
                // Removal comes before the undos, or they would bring back state that they had hidden.
                removals.deliverPending(owner);
                participants.reversed().forEach(Participant::undo);
            }
        }

        private long write(StoreRecord record, long seen) {
            return switch (store.put(record, prior == null ? HubStore.ABSENT : prior.incarnation(), seen)) {
                case WriteResult.Applied applied -> applied.incarnation();
                case WriteResult.Conflict conflict ->
                    throw new HubException(
                            ErrorCode.CONFLICT, "instance " + conflict.holder() + " has the same worker id");
                case WriteResult.Stale stale -> throw changedMeanwhile();
                case WriteResult.NotFound notFound -> throw changedMeanwhile();
                case WriteResult.Indeterminate unknown -> settle(record);
            };
        }

        private HubException changedMeanwhile() {
            credentials.revoke(owner);
            if (prior != null) {
                removals.deliver(owner, prior.incarnation());
            }
            return new HubException(
                    ErrorCode.REGISTER_AGAIN, "the registration ended meanwhile: register without a credential");
        }

        /** A write that turns out to have applied goes ahead. Removing it would unlist a live instance for the store's trouble. */
        private long settle(StoreRecord record) {
            String problem = "the hub's store did not confirm the write";
            return switch (store.readBack(record)) {
                case NOT_CURRENT ->
                    throw isPriorGone()
                            ? lost(problem)
                            : new HubException(ErrorCode.UNAVAILABLE, problem + ": try again");
                case CURRENT ->
                    Optional.ofNullable(store.get(owner))
                            .orElseThrow(() -> lost(problem))
                            .incarnation();
                case FAILED -> {
                    credentials.unconfirmed(record);
                    throw store.whyUnwritable()
                            .map(why -> new HubException(ErrorCode.UNAVAILABLE, why + ": try again"))
                            .orElseGet(() -> lost(problem));
                }
            };
        }

        private void commit(StoreRecord record, Grant grant, UUID credential) {
            if (prior != null) {
                credentials.replaced(prior);
            }
            credentials.revoke(owner);
            try {
                participants.forEach(participant -> participant.commit(grant));
                RegistrationLog.registered(record, prior);
                node.registered(record);
                if (!credentials.grant(grant, credential)) {
                    throw new HubException(ErrorCode.REGISTER_AGAIN, "the registration expired before it was complete");
                }
                participants.forEach(participant -> participant.onRegistered(grant));
            } catch (HubException failure) {
                rollBack(grant.incarnation());
                throw request.credential() == null ? failure : lost(Text.describe(failure));
            }
        }

        private void rollBack(long incarnation) {
            credentials.revoke(owner);
            try {
                store.remove(owner, incarnation, RemovalCause.ROLLED_BACK);
            } catch (HubException entryStays) {
                // The entry is now reserved, and lost() tells its owner how to get it back.
            }
            removals.deliver(owner, incarnation);
        }

        private boolean isPriorGone() {
            StoreEntry current = store.get(owner);
            return prior != null && (current == null || current.incarnation() != prior.incarnation());
        }

        /** While the store has an entry, only the presented credential can recover it, so the client must keep that. */
        private HubException lost(String problem) {
            return prior != null && store.get(owner) != null
                    ? new HubException(ErrorCode.RECOVERED, problem + ": register again, with the same credential")
                    : new HubException(ErrorCode.REGISTER_AGAIN, problem + ": register again, without a credential");
        }
    }
}
