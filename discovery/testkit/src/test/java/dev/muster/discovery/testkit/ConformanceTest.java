package dev.muster.discovery.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.muster.discovery.Discovery;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MemoryRegistry;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Update;
import dev.muster.discovery.Watcher;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ConformanceTest {
    @Test
    void theMemoryRegistryPassesWithAClockAndLeavesNothing() throws Exception {
        List<String> passed = new ArrayList<>();
        try (Registry registry = Registry.open("memory:")) {
            Conformance.of(registry).onPass(passed::add).check();
            assertThat(registry.services()).isEmpty();
        }
        assertThat(passed).hasSize(19).doesNotHaveDuplicates();
    }

    @Test
    void theMemoryRegistryPassesWithoutOne() throws Exception {
        List<String> passed = new ArrayList<>();
        Conformance.of(MemoryRegistry.withoutExpiry())
                .withoutExpiry()
                .onPass(passed::add)
                .check();
        assertThat(passed).hasSize(17);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("brokenBackends")
    void namesTheBehaviourThatABackendBreaks(String behaviour, Broken backend) {
        ConformanceException failure = catchThrowableOfType(
                ConformanceException.class, Conformance.of(backend, backend).settle(Duration.ofMillis(500))::check);
        assertThat(failure).hasMessageContaining(behaviour);
        assertThat(failure.behaviour()).contains(behaviour);
    }

    static Stream<Arguments> brokenBackends() {
        return Stream.of(
                arguments("deregistering removes", new Broken() {
                    @Override
                    public void deregister(Lease lease) {}
                }),
                arguments("exactly as it was registered", new Broken() {
                    @Override
                    public Lease register(String service, Endpoint endpoint, Duration ttl) {
                        return super.register(service, endpoint.withWeight(Math.max(1, endpoint.weight())), ttl);
                    }
                }),
                arguments("case-sensitive", new Broken() {
                    @Override
                    public Update resolve(String service) {
                        return super.resolve(service.toLowerCase(Locale.ROOT));
                    }
                }),
                arguments("a spent lease is expired", new Broken() {
                    @Override
                    public void renew(Lease lease) {}
                }),
                arguments("cannot remove its successor", new Broken() {
                    @Override
                    public void deregister(Lease lease) {
                        super.deregister(register(lease.service(), lease.endpoint(), lease.ttl()));
                    }
                }),
                arguments("register-if-absent", new Broken() {
                    @Override
                    public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
                        return Optional.of(register(service, endpoint, ttl));
                    }
                }),
                arguments("the empty service", new Broken() {
                    @Override
                    Optional<Update> distort(Optional<Update> update, boolean first) {
                        return update.filter(next -> first || !next.endpoints().isEmpty());
                    }
                }),
                arguments("revisions rise", new Broken() {
                    @Override
                    Optional<Update> distort(Optional<Update> update, boolean first) {
                        return update.map(next -> next.withRevision(1));
                    }
                }),
                arguments("an update is one change", new Broken() {
                    @Override
                    public Lease update(Lease lease, Endpoint endpoint) {
                        deregister(lease);
                        return register(lease.service(), endpoint, lease.ttl());
                    }
                }),
                arguments("are refused", new Broken() {
                    @Override
                    public Update resolve(String service) {
                        return super.resolve(service.isEmpty() ? "other" : service);
                    }
                }),
                arguments("lapses", new Broken() {
                    @Override
                    public Lease register(String service, Endpoint endpoint, Duration ttl) {
                        Lease longer = super.register(service, endpoint, ttl.multipliedBy(100));
                        return Lease.of(service, endpoint, ttl, longer.token());
                    }
                }),
                arguments("outlives its TTL", new Broken() {
                    @Override
                    public void renew(Lease lease) {
                        if (lease.ttl().toSeconds() > 1
                                || resolve(lease.service()).endpoints().isEmpty()) {
                            super.renew(lease);
                        }
                    }
                }));
    }

    /** A sound backend, until a test overrides one method. */
    static class Broken implements Registrar, Discovery {
        private final Registry sound = Registry.open("memory:");

        Optional<Update> distort(Optional<Update> update, boolean first) {
            return update;
        }

        @Override
        public Lease register(String service, Endpoint endpoint, Duration ttl) {
            return sound.register(service, endpoint, ttl);
        }

        @Override
        public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
            return sound.registerIfAbsent(service, endpoint, ttl);
        }

        @Override
        public void renew(Lease lease) {
            sound.renew(lease);
        }

        @Override
        public void deregister(Lease lease) {
            sound.deregister(lease);
        }

        @Override
        public Update resolve(String service) {
            return sound.resolve(service);
        }

        @Override
        public Watcher watch(String service) {
            Watcher watcher = sound.watch(service);
            AtomicBoolean first = new AtomicBoolean(true);
            return new Watcher() {
                @Override
                public Optional<Update> next(Duration timeout) throws InterruptedException {
                    return distort(watcher.next(timeout), first.getAndSet(false));
                }

                @Override
                public void close() {
                    watcher.close();
                }
            };
        }
    }
}
