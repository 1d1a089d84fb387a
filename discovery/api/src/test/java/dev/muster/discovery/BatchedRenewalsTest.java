package dev.muster.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Many Holds of one registrar, whose renewals all fall due at once. */
class BatchedRenewalsTest {
    private static final int HOLDS = 300;

    private final AtomicLong nanos = new AtomicLong();
    private final MemoryRegistry registry = MemoryRegistry.withClock(nanos::get);
    private final AtomicInteger requests = new AtomicInteger();
    private final Set<String> renewed = ConcurrentHashMap.newKeySet();
    private final Set<String> failed = ConcurrentHashMap.newKeySet();
    private final List<Hold> holds = new ArrayList<>();
    private volatile Function<List<Lease>, Set<Lease>> onBatch;
    private volatile boolean down;

    private final Registrar registrar = new Registrar() {
        @Override
        public Lease register(String service, Endpoint endpoint, Duration ttl) {
            return registry.register(service, endpoint, ttl);
        }

        @Override
        public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
            return registry.registerIfAbsent(service, endpoint, ttl);
        }

        @Override
        public void renew(Lease lease) {
            request();
            renewOne(lease);
        }

        @Override
        public Set<Lease> renewTogether(List<Lease> leases) {
            request();
            return onBatch.apply(leases);
        }

        @Override
        public void deregister(Lease lease) {
            registry.deregister(lease);
        }
    };

    private void request() {
        requests.incrementAndGet();
        if (down) {
            throw new RegistryException("it is down");
        }
    }

    private Set<Lease> renewEach(List<Lease> leases) {
        leases.forEach(this::renewOne);
        return Set.copyOf(leases);
    }

    private void renewOne(Lease lease) {
        registry.renew(lease);
        renewed.add(lease.endpoint().id());
    }

    @BeforeEach
    void holdMany() {
        onBatch = this::renewEach;
        for (int i = 1; i <= HOLDS; i++) {
            Endpoint endpoint = Endpoint.of("10.0.0.1", i);
            holds.add(Hold.builder(registrar, "s", endpoint)
                    .clock(nanos::get)
                    .onError(failure -> failed.add(endpoint.id()))
                    .withdrawalDelay(Duration.ZERO)
                    .start());
        }
    }

    @AfterEach
    void everyHoldCanLeave() {
        holds.forEach(Hold::close);
        assertThat(registry.resolve("s").endpoints()).isEmpty();
    }

    private void passAPeriod() {
        nanos.addAndGet(Lease.renewAfter(Lease.DEFAULT_TTL).toNanos());
    }

    @Test
    void theyShareRequests() {
        passAPeriod();
        await().until(() -> renewed.size() == HOLDS);
        assertThat(requests).hasValueLessThan(HOLDS / 2);
        assertThat(failed).isEmpty();
    }

    @Test
    void thoseThatABatchLeavesOutAreRenewedAlone() {
        onBatch = leases -> renewEach(leases.subList(0, leases.size() / 2));
        passAPeriod();
        await().until(() -> renewed.size() == HOLDS);
        assertThat(failed).isEmpty();
    }

    @Test
    void aBatchThatCrashesCostsNoRenewal() {
        onBatch = leases -> {
            throw new UnsupportedOperationException();
        };
        passAPeriod();
        await().until(() -> renewed.size() == HOLDS);
        assertThat(failed).isEmpty();
    }

    @Test
    void anOutageFailsThemTogetherAndAllRecover() {
        down = true;
        passAPeriod();
        await().until(() -> failed.size() == HOLDS);
        assertThat(requests).hasValueLessThan(HOLDS / 2);
        down = false;
        passAPeriod();
        await().until(() -> renewed.size() == HOLDS);
        assertThat(holds).allMatch(hold -> hold.status() == Hold.Status.LISTED);
    }
}
