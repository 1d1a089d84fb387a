package dev.muster.hub.server.internal.frontend;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.registration.ForeignIndex;
import dev.muster.hub.server.internal.registration.ForeignRegistrar;
import dev.muster.hub.server.internal.registration.ForeignRegistration;
import dev.muster.hub.server.internal.registration.WithdrawalCommands;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.RemovalCause;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What foreign providers do beyond a plain write: they are found by their protocol's key, and leave when callers have let go. */
public final class ForeignProviders {
    private static final Logger LOG = LoggerFactory.getLogger(ForeignProviders.class);

    public final ForeignIndex index;
    public final ForeignRegistrar registrar;
    private final TimedStore store;
    private final Catalog catalog;
    private final WithdrawalCommands withdrawals;
    private final Maintenance maintenance;
    private final Duration longestHold;
    private final Map<List<String>, CompletableFuture<?>> leaving = new ConcurrentHashMap<>();

    public ForeignProviders(
            ForeignIndex index,
            ForeignRegistrar registrar,
            TimedStore store,
            Catalog catalog,
            WithdrawalCommands withdrawals,
            Maintenance maintenance,
            Duration longestHold) {
        this.index = index;
        this.registrar = registrar;
        this.store = store;
        this.catalog = catalog;
        this.withdrawals = withdrawals;
        this.maintenance = maintenance;
        this.longestHold = longestHold;
    }

    /** Waits until this hub has all that the cluster had acknowledged, since a client takes "not found" for the truth. */
    public void catchUp() {
        store.checkLive();
        store.catchUp();
    }

    /**
     * The service that a provider is in or joins. Its protocol ignores case, so that is the one that exists in any spelling, and
     * otherwise the name in lower case.
     */
    public ServiceKey serviceOf(String protocol, String namespace, String key, String name) {
        ServiceKey lower = new ServiceKey(namespace, Rules.checkService(name)).inLowerCase();
        return index.withKey(protocol, namespace, key)
                .map(ForeignRegistration::service)
                .filter(service -> service.inLowerCase().equals(lower))
                .findFirst()
                .orElseGet(() -> catalog.inAnyCase(lower));
    }

    /** From the cluster's latest state. It may block. */
    public Optional<ForeignRegistration> find(String protocol, String namespace, String key) {
        catchUp();
        return index.withKey(protocol, namespace, key).findFirst();
    }

    /** Removes it, and blocks only for that. The stage completes when its callers have let go, or after {@code hold}. */
    public CompletionStage<?> deregister(ForeignRegistration registration, Duration hold) {
        Deadline deadline = Deadline.after(Deadline.shorter(hold, longestHold));
        List<String> key = List.of(
                registration.origin().protocol(),
                registration.service().namespace(),
                registration.origin().key());
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        leaving.put(key, done);
        var unused = done.whenComplete((ended, failure) -> leaving.remove(key, done));
        try {
            registrar.remove(registration, current -> true, RemovalCause.WITHDREW);
            maintenance.end(registration.service(), registration.endpoint().id());
            awaitLetGo(registration.service(), registration.endpoint(), deadline.remaining())
                    .thenRun(() -> done.complete(true));
        } catch (RuntimeException e) {
            done.completeExceptionally(e);
        }
        return done;
    }

    /** The deregistration that this hub holds for a key, which a client that has given up on it and repeats it joins. */
    public Optional<CompletionStage<?>> leaving(String protocol, String namespace, String key) {
        return Optional.ofNullable(leaving.get(List.of(protocol, namespace, key)));
    }

    /** For an endpoint that has been unlisted. It never fails: the change is made, and these clients have no way to hear an outcome. */
    public CompletionStage<?> awaitLetGo(ServiceKey service, Endpoint endpoint, Duration hold) {
        if (catalog.member(service, endpoint.id())
                .filter(holder -> holder.origin().isEmpty())
                .isPresent()) {
            // A native endpoint has its id, so no caller was shown this one.
            return CompletableFuture.completedFuture(true);
        }
        WithdrawalCommands.Wait wait =
                new WithdrawalCommands.Wait(Deadline.after(Deadline.shorter(hold, longestHold)), Duration.ZERO);
        CompletionStage<?> outcome;
        try {
            outcome = withdrawals.withdrawUnregistered(service, endpoint, wait);
        } catch (HubException e) {
            outcome = CompletableFuture.failedStage(e);
        }
        return outcome.handle((result, failure) -> {
            if (failure != null) {
                LOG.warn(
                        "Could not wait for the callers of {} in {}: {}",
                        Text.quote(endpoint.id()),
                        service,
                        Text.describe(failure));
            }
            return true;
        });
    }
}
