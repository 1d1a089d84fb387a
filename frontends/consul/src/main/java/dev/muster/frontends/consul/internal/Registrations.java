package dev.muster.frontends.consul.internal;

import dev.muster.hub.server.internal.access.Permit;
import dev.muster.hub.server.internal.frontend.ForeignProviders;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.registration.ForeignRegistration;
import dev.muster.hub.server.spi.RemovalCause;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The changes that Consul's clients and their checks make. Each blocks for a bounded time, and fails with the error to answer. */
final class Registrations {
    /** Consul's clients set no limit, or a long one. This is the hub's usual time for a withdrawal. */
    static final Duration HOLD = Duration.ofSeconds(10);

    private final ForeignProviders providers;

    Registrations(FrontendHub hub) {
        this.providers = hub.providers();
    }

    /**
     * A check that it had before keeps its state, so that to register again takes nothing off the list.
     *
     * @param replacesChecks whether to drop the earlier checks that it does not name, which otherwise stay
     */
    void register(String namespace, ServiceDefinition given, boolean replacesChecks, Client client, Permit permit) {
        String key = ServiceDefinition.keyOf(given.node(), given.id());
        given.checks().forEach(check -> validate(given, check));
        Optional<ForeignRegistration> before = providers.find(ConsulProvider.PROTOCOL, namespace, key);
        ForeignRegistration fresh =
                given.in(providers.serviceOf(ConsulProvider.PROTOCOL, namespace, key, given.name()));
        permit.checkMayJoin(fresh.service().name());
        Optional<ForeignRegistration> renamed =
                before.filter(earlier -> !earlier.service().equals(fresh.service()));
        renamed.ifPresent(earlier -> permit.checkMayJoin(earlier.service().name()));
        try {
            given.checks().forEach(check -> startTimer(fresh, check, client));
            providers.registrar.write(
                    ConsulProvider.PROTOCOL,
                    fresh.service(),
                    fresh.endpoint().id(),
                    client,
                    prior -> Optional.of(
                            prior.map(earlier -> merged(ServiceDefinition.of(earlier), given, replacesChecks))
                                    .orElse(given)
                                    .in(fresh.service())));
        } finally {
            stopUnusedTimers(fresh, given.checks());
            before.ifPresent(earlier ->
                    stopUnusedTimers(earlier, ServiceDefinition.of(earlier).checks()));
        }
        renamed.ifPresent(earlier -> deregister(earlier, Duration.ZERO));
    }

    private static ServiceDefinition merged(ServiceDefinition before, ServiceDefinition given, boolean replacesChecks) {
        Stream<ServiceCheck> named = given.checks().stream()
                .map(check -> before.check(check.id())
                        .filter(earlier -> earlier.status() != Status.CRITICAL || check.status() == Status.CRITICAL)
                        .map(earlier -> check.with(earlier.status(), earlier.output()))
                        .orElse(check));
        // A probe of the address that the service has left says nothing of it.
        Stream<ServiceCheck> kept = before.checks().stream()
                .filter(check -> !replacesChecks
                        && given.check(check.id()).isEmpty()
                        && (check.probe() == null || before.host().equals(given.host())));
        return given.withChecks(Stream.concat(named, kept).toList());
    }

    private static void validate(ServiceDefinition service, ServiceCheck check) {
        if (check.probe() != null) {
            var unused = ProbeTarget.of(service, check.probe());
        }
    }

    private void startTimer(ForeignRegistration registration, ServiceCheck check, Client client) {
        if (check.ttl() != null) {
            providers.registrar.renewTimer(registration.service(), timerOf(registration, check), check.ttl(), client);
        }
    }

    private static String timerOf(ForeignRegistration registration, ServiceCheck check) {
        return registration.endpoint().id() + "\n" + check.id();
    }

    boolean hasExpired(ForeignRegistration registration, ServiceCheck check) {
        return check.ttl() != null
                && !providers.registrar.isTimerRunning(registration.service(), timerOf(registration, check));
    }

    CompletionStage<?> deregister(ForeignRegistration registration, Duration hold) {
        CompletionStage<?> letGo = providers.deregister(registration, hold);
        stopUnusedTimers(registration, ServiceDefinition.of(registration).checks());
        return letGo;
    }

    /** Removes a service whose check is still critical. */
    void reap(ForeignRegistration registration, String checkId) {
        Predicate<ForeignRegistration> isCritical = now -> ServiceDefinition.of(now)
                .check(checkId)
                .filter(check -> check.status() == Status.CRITICAL)
                .isPresent();
        if (providers.registrar.remove(registration, isCritical, RemovalCause.EXPIRED)) {
            stopUnusedTimers(registration, ServiceDefinition.of(registration).checks());
        }
    }

    /** Stops the timers of these checks, but for those that the service has now. */
    private void stopUnusedTimers(ForeignRegistration registration, List<ServiceCheck> checks) {
        Optional<ServiceDefinition> now = providers
                .index
                .withKey(
                        ConsulProvider.PROTOCOL,
                        registration.service().namespace(),
                        registration.origin().key())
                .filter(current -> current.service().equals(registration.service()))
                .findAny()
                .map(ServiceDefinition::of);
        checks.stream()
                .filter(check -> check.ttl() != null
                        && now.flatMap(service -> service.check(check.id()))
                                .map(ServiceCheck::ttl)
                                .isEmpty())
                .forEach(check -> providers.registrar.stopTimer(registration.service(), timerOf(registration, check)));
    }

    void addCheck(ForeignRegistration registration, ServiceCheck check, Client client) {
        validate(ServiceDefinition.of(registration), check);
        try {
            startTimer(registration, check, client);
            edit(registration, client, service -> service.with(check));
        } finally {
            stopUnusedTimers(
                    registration,
                    List.of(ServiceDefinition.of(registration)
                            .check(check.id())
                            .filter(earlier -> earlier.ttl() != null)
                            .orElse(check)));
        }
    }

    void removeCheck(ForeignRegistration registration, ServiceCheck gone, Client client) {
        edit(
                registration,
                client,
                service -> service.withChecks(service.checks().stream()
                        .filter(check -> !check.id().equals(gone.id()))
                        .toList()));
        stopUnusedTimers(registration, List.of(gone));
    }

    /** A heartbeat. Its note is stored only with a change of status, so that heartbeats wake no watcher. */
    void renew(ForeignRegistration registration, ServiceCheck check, Status status, String note, Client client) {
        startTimer(registration, check, client);
        setStatus(registration, check.id(), client, now -> now.status() == status ? now : now.with(status, note));
    }

    void expire(ForeignRegistration registration, ServiceCheck check) {
        ServiceCheck expired = check.with(Status.CRITICAL, "TTL expired");
        setStatus(
                registration,
                check.id(),
                Client.HUB,
                now -> now.equals(check) && hasExpired(registration, now) ? expired : now);
        // A heartbeat that came just now saw nothing to change.
        if (!hasExpired(registration, check)) {
            setStatus(registration, check.id(), Client.HUB, now -> now.equals(expired) ? check : now);
        }
    }

    void setStatus(
            ForeignRegistration registration, String checkId, Client client, UnaryOperator<ServiceCheck> change) {
        edit(
                registration,
                client,
                service -> service.check(checkId).map(change).map(service::with).orElse(service));
    }

    /** Does nothing if the service has gone. */
    private void edit(ForeignRegistration registration, Client client, UnaryOperator<ServiceDefinition> change) {
        providers.registrar.write(
                ConsulProvider.PROTOCOL,
                registration.service(),
                registration.endpoint().id(),
                client,
                prior -> prior.map(ServiceDefinition::of)
                        .flatMap(before -> Optional.of(change.apply(before)).filter(after -> !after.equals(before)))
                        .map(after -> after.in(registration.service())));
    }
}
