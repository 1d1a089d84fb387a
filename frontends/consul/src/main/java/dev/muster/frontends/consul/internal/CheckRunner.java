package dev.muster.frontends.consul.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.OpenFiles;
import dev.muster.hub.server.internal.catalog.Author;
import dev.muster.hub.server.internal.catalog.CheckFailure;
import dev.muster.hub.server.internal.catalog.Rule;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.StaticEndpoint;
import dev.muster.hub.server.internal.checks.Checker;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.registration.ForeignRegistration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an agent does for its services, done by the hub that leads: it runs HTTP and TCP checks, ends TTLs and reaps. */
final class CheckRunner {
    private static final Logger LOG = LoggerFactory.getLogger(CheckRunner.class);
    private static final int TICKS_PER_PASS = 2;
    private static final Author AUTHOR = new Author(ConsulProvider.PROTOCOL, null, Instant.EPOCH);

    private final FrontendHub hub;
    private final Registrations registrations;
    private final Checker ofLocalNodes;
    private final Checker ofRemoteNodes;
    private final AtomicBoolean passing = new AtomicBoolean();

    // Only one pass at a time changes these.
    private final Map<String, Long> criticalSinceNanos = new HashMap<>();
    private volatile Map<String, Watched> watched = Map.of();
    private long version = -1;

    private int ticks;
    private volatile boolean hasFollowed;

    private record Watched(ForeignRegistration registration, ServiceCheck check) {
        /** It fits an endpoint's id, under which the checker knows it. */
        String key() {
            return UUID.nameUUIDFromBytes((registration.service() + "\n"
                                    + registration.endpoint().id() + "\n" + check.id())
                            .getBytes(UTF_8))
                    .toString();
        }
    }

    CheckRunner(FrontendHub hub, Registrations registrations) {
        this.hub = hub;
        this.registrations = registrations;
        this.ofLocalNodes = new Checker(this::store, hub.checkTls(), OpenFiles.limit() / 2, hub.clock());
        this.ofRemoteNodes = new Checker(
                this::store,
                hub.checkTls(),
                OpenFiles.limit() / 2,
                hub.clock(),
                address -> !address.isLoopbackAddress());
    }

    void tick(boolean leads) {
        ofLocalNodes.tick(leads);
        ofRemoteNodes.tick(leads);
        if (!leads) {
            hasFollowed = true;
        } else if (++ticks % TICKS_PER_PASS == 0 && passing.compareAndSet(false, true)) {
            Thread.ofVirtual().name("muster-hub-consul-checks").start(() -> {
                try {
                    pass();
                } finally {
                    passing.set(false);
                }
            });
        }
    }

    private void pass() {
        if (hasFollowed) {
            hasFollowed = false;
            criticalSinceNanos.clear();
        }
        if (version != hub.providers().index.version()) {
            version = hub.providers().index.version();
            reload();
        }
        watched.forEach((key, each) -> {
            try {
                age(key, each.registration, each.check);
            } catch (RuntimeException e) {
                LOG.debug("The next pass will try this check again", e);
            }
        });
    }

    private void age(String key, ForeignRegistration registration, ServiceCheck check) {
        if (check.status() != Status.CRITICAL) {
            criticalSinceNanos.remove(key);
            if (registrations.hasExpired(registration, check)) {
                registrations.expire(registration, check);
            }
        } else if (check.reapAfter() != null) {
            long now = hub.clock().nanos();
            if (now - criticalSinceNanos.computeIfAbsent(key, absent -> now)
                    >= check.reapAfter().toNanos()) {
                registrations.reap(registration, check.id());
            }
        }
    }

    private void reload() {
        Map<String, Watched> before = watched;
        Map<String, Watched> after = new HashMap<>();
        hub.providers()
                .index
                .all(ConsulProvider.PROTOCOL)
                .forEach(registration -> ServiceDefinition.of(registration)
                        .checks()
                        .forEach(check -> {
                            Watched each = new Watched(registration, check);
                            after.put(each.key(), each);
                        }));
        watched = after;
        criticalSinceNanos.keySet().retainAll(after.keySet());
        before.forEach((key, each) -> {
            if (!after.containsKey(key)) {
                schedule(key, each, null);
            }
        });
        after.forEach((key, each) -> {
            if (!each.equals(before.get(key))) {
                schedule(key, each, each.check.probe());
            }
        });
    }

    /** With no probe, this ends the check. */
    private void schedule(String key, Watched each, ServiceCheck.@Nullable Probe probe) {
        ServiceDefinition service = ServiceDefinition.of(each.registration);
        StaticEndpoint checked = null;
        if (probe != null) {
            ProbeTarget target = ProbeTarget.of(service, probe);
            String output = each.check.output();
            CheckFailure failure = each.check.status() != Status.CRITICAL ? null : new CheckFailure(output);
            checked = new StaticEndpoint(target.endpoint().withId(key), target.check(), failure, AUTHOR);
        }
        (Hosts.isLoopback(service.node()) ? ofLocalNodes : ofRemoteNodes)
                .apply(new Rule.OfStatic(each.registration.service(), key, checked));
    }

    private void store(ServiceKey service, StaticEndpoint checked, @Nullable CheckFailure failure) {
        Watched each = watched.get(checked.endpoint().id());
        if (each != null) {
            registrations.setStatus(
                    each.registration,
                    each.check.id(),
                    Client.HUB,
                    now -> !Objects.equals(now.probe(), each.check.probe())
                            ? now
                            : failure == null
                                    ? now.with(Status.PASSING, "")
                                    : now.with(Status.CRITICAL, failure.reason()));
        }
    }
}
