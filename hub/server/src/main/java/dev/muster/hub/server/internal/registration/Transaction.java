package dev.muster.hub.server.internal.registration;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Registered;
import dev.muster.hub.server.internal.extension.Participant;
import dev.muster.hub.server.internal.observe.Cause;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One registration, from the moment it holds the lock and its claim is accepted.
 *
 * <p>A failure before the write leaves the prior registration as it was. A failure after it removes the registration, the
 * prior one included: writing the prior one back would be a second write, which could fail too.
 */
final class Transaction {
    private final Registrations.Parts hub;
    private final Application application;
    private final List<Participant<?, ?>> participants;
    private final @Nullable StoreEntry prior;
    private final InstanceId owner;

    Transaction(
            Registrations.Parts hub,
            Application application,
            List<Participant<?, ?>> participants,
            @Nullable StoreEntry prior) {
        this.hub = hub;
        this.application = application;
        this.participants = participants;
        this.prior = prior;
        this.owner = application.owner();
    }

    Registered run() {
        UUID credential = UUID.randomUUID();
        UUID epoch = UUID.randomUUID();
        StoreRecord record = application.toRecord(prior, epoch, credential);
        try (var room = hub.capacity().reserve(record, prior)) {
            participants.forEach(Participant::prepare);
            long incarnation = write(record);
            commit(new StoreEntry(record, incarnation), new Grant(owner, incarnation, epoch), credential);
            return new Registered(owner, credential, epoch, hub.id(), hub.node().id());
        } catch (HubException failure) {
            boolean ownsNothing = application.credential() != null && isPriorGone();
            throw failure.code() == ErrorCode.INTERNAL && ownsNothing ? lost(Text.describe(failure)) : failure;
        } finally {
            // Removal comes before the undos, or they would bring back state that they had hidden.
            hub.removals().deliverPending(owner);
            participants.reversed().forEach(Participant::undo);
        }
    }

    private long write(StoreRecord record) {
        return switch (hub.store().put(record, prior == null ? HubStore.ABSENT : prior.incarnation())) {
            case WriteResult.Applied applied -> applied.incarnation();
            case WriteResult.Conflict conflict ->
                throw new HubException(ErrorCode.CONFLICT, "instance " + conflict.holder() + " has the same worker id");
            case WriteResult.Stale stale -> throw changedMeanwhile();
            case WriteResult.NotFound notFound -> throw changedMeanwhile();
            case WriteResult.Indeterminate unknown -> settle(record);
        };
    }

    private HubException changedMeanwhile() {
        hub.authority().revoke(owner);
        if (prior != null) {
            hub.removals().deliver(owner, prior.incarnation());
        }
        return new HubException(
                ErrorCode.REGISTER_AGAIN, "the registration ended meanwhile: register without a credential");
    }

    /** A write that turns out to have applied goes ahead. Removing it would unlist a live instance for the store's trouble. */
    private long settle(StoreRecord record) {
        String problem = "the hub's store did not confirm the write";
        return switch (hub.store().readBack(record)) {
            case NOT_CURRENT ->
                throw isPriorGone() ? lost(problem) : new HubException(ErrorCode.UNAVAILABLE, problem + ": try again");
            case CURRENT -> {
                StoreEntry written = hub.store().get(owner);
                if (written == null) {
                    throw lost(problem);
                }
                yield written.incarnation();
            }
            case FAILED -> {
                hub.authority().revoke(owner);
                throw lost(problem);
            }
        };
    }

    private void commit(StoreEntry entry, Grant grant, UUID credential) {
        if (prior != null) {
            hub.authority().replaced(prior);
        }
        hub.authority().revoke(owner);
        try {
            participants.forEach(participant -> participant.commit(grant));
            hub.directory().set(entry);
            hub.journal()
                    .registered(
                            entry.record(), prior == null ? null : prior.record(), application.succeedsItself(prior));
            hub.node().registered(entry.record().peer());
            if (!hub.authority().grant(grant, credential)) {
                throw new HubException(ErrorCode.REGISTER_AGAIN, "the registration expired before it was complete");
            }
            participants.forEach(participant -> participant.onRegistered(grant));
        } catch (HubException failure) {
            rollBack(entry.incarnation());
            throw application.credential() == null ? failure : lost(Text.describe(failure));
        }
    }

    private void rollBack(long incarnation) {
        hub.authority().revoke(owner);
        try {
            hub.removals().remove(owner, incarnation, Cause.ROLLED_BACK);
        } catch (HubException entryStays) {
            // It is now reserved, and lost() tells its owner how to get it back.
        }
        hub.removals().deliver(owner, incarnation);
    }

    private boolean isPriorGone() {
        StoreEntry current = hub.store().get(owner);
        return prior != null && (current == null || current.incarnation() != prior.incarnation());
    }

    /** While the store has an entry, only the presented credential can recover it, so the client must keep that. */
    private HubException lost(String problem) {
        return prior != null && hub.store().get(owner) != null
                ? new HubException(ErrorCode.RECOVERED, problem + ": register again, with the same credential")
                : new HubException(ErrorCode.REGISTER_AGAIN, problem + ": register again, without a credential");
    }
}
