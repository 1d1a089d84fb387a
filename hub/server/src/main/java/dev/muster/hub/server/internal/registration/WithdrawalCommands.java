package dev.muster.hub.server.internal.registration;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.internal.callers.CallerEvent;
import dev.muster.hub.server.internal.callers.WithdrawalRequest;
import dev.muster.hub.server.internal.callers.Withdrawals;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.PlainIds;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Takes an endpoint out of a service, and then has {@link Withdrawals} wait for its callers. Only the first step blocks. */
public final class WithdrawalCommands {
    private final TimedStore store;
    private final Registrations registrations;
    private final Catalog catalog;
    private final Withdrawals withdrawals;

    /** How long the provider waits, and for how much longer it then asks again. */
    public record Wait(Deadline deadline, Duration extension) {
        public CallerEvent.Withdrawing of(ServiceKey service, String id, WithdrawalRequest.Exit exit) {
            return new CallerEvent.Withdrawing(service, id, exit, deadline.remaining(), extension);
        }

        /** Whether a result is not the final one. */
        public boolean asksAgainAfter(Withdrawal result) {
            return extension.isPositive() && result.outcome() == Withdrawal.Outcome.TIMED_OUT;
        }
    }

    public WithdrawalCommands(TimedStore store, Registrations registrations, Catalog catalog, Withdrawals withdrawals) {
        this.store = store;
        this.registrations = registrations;
        this.catalog = catalog;
        this.withdrawals = withdrawals;
    }

    /**
     * Withdraws a registration from one service, and keeps it registered.
     *
     * @param mayJoin whether the sender may register in the service. Callers act on a withdrawal, so a credential alone must
     *     not announce one in a service that is not its own.
     */
    public CompletionStage<Withdrawal> withdraw(
            Authorization owner, ServiceKey service, boolean mayJoin, Client client, Wait wait) {
        Optional<StoreRecord> record =
                Optional.ofNullable(store.get(owner.owner())).map(StoreEntry::record);
        String id = record.flatMap(StoreRecord::plainId).orElse(owner.owner().toString());
        boolean wasListed = record.filter(found -> found.services().containsKey(service.name()))
                .isPresent();
        if (!wasListed && !mayJoin && !PlainIds.of(service, id).equals(owner.owner())) {
            Withdrawal refused = Withdrawal.unconfirmed(
                    List.of(), "it is not in the service, and its token or certificate may not register there");
            return CompletableFuture.completedStage(withdrawals.answered(Withdrawals.Subject.of(service, id), refused));
        }
        registrations.setMembership(owner, service.name(), null, client);
        return await(service, id, wasListed ? WithdrawalRequest.Exit.BY_CHANGE : WithdrawalRequest.Exit.EARLIER, wait);
    }

    /** For an endpoint whose registration has ended, and which callers may have picked before. It unlists nothing. */
    public CompletionStage<Withdrawal> withdrawUnregistered(ServiceKey service, Endpoint endpoint, Wait wait) {
        WithdrawalRequest.Exit exit = catalog.find(service, endpoint.id())
                .map(listed -> listed.address().equals(endpoint.address())
                        ? WithdrawalRequest.Exit.SUCCEEDED_IN_PLACE
                        : WithdrawalRequest.Exit.BY_CHANGE)
                .orElse(WithdrawalRequest.Exit.EARLIER);
        return await(service, endpoint.id(), exit, wait);
    }

    private CompletionStage<Withdrawal> await(ServiceKey service, String id, WithdrawalRequest.Exit exit, Wait wait) {
        if (exit == WithdrawalRequest.Exit.EARLIER) {
            store.depart(service.namespace(), service.name(), id);
        }
        return withdrawals
                .await(wait.of(service, id, exit))
                .thenApply(result -> wait.asksAgainAfter(result)
                        ? result
                        : withdrawals.answered(Withdrawals.Subject.of(service, id), result));
    }
}
