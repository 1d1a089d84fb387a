package dev.muster.discovery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryRegistryTest {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:1");
    private static final Duration TTL = Duration.ofSeconds(10);

    private final AtomicLong nanos = new AtomicLong(Long.MAX_VALUE - 5);
    private final MemoryRegistry registry = MemoryRegistry.withClock(nanos::get);

    @AfterEach
    void close() {
        registry.close();
    }

    @Test
    void aLeaseEndsExactlyOneTtlAfterItsLastRenewal() throws Exception {
        Lease lease = registry.register("s", A, TTL);
        Watcher watcher = registry.watch("s");
        assertThat(watcher.next(TTL).orElseThrow().endpoints()).containsExactly(A);
        nanos.addAndGet(TTL.toNanos() - 1);
        registry.renew(lease);
        nanos.addAndGet(TTL.toNanos() - 1);
        assertThat(registry.services()).containsExactly("s");
        nanos.incrementAndGet();
        assertThat(watcher.next(TTL).orElseThrow().endpoints()).isEmpty();
        assertThatThrownBy(() -> registry.renew(lease)).isInstanceOf(LeaseExpiredException.class);
    }

    @Test
    void aRestoreBringsBackLeasesAsANewGenerationWithNoFallInRevision() throws Exception {
        Lease kept = registry.register("s", A, TTL);
        byte[] snapshot = registry.snapshot();
        Lease later = registry.register("s", A.withId("later"), TTL);
        Watcher watcher = registry.watch("s");
        Update before = watcher.next(TTL).orElseThrow();

        registry.restore(snapshot);

        Update after = watcher.next(TTL).orElseThrow();
        assertThat(after.endpoints()).containsExactly(A);
        assertThat(after.revision()).isGreaterThan(before.revision());
        assertThat(after.generation()).isNotEqualTo(before.generation());
        registry.renew(kept);
        assertThatThrownBy(() -> registry.renew(later)).isInstanceOf(LeaseExpiredException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16"})
    void theFirstSnapshotFormatStillOpens(String charset) throws IOException {
        String fixture = Files.readString(Path.of("src/test/resources/snapshot-v1.json"));
        registry.restore(fixture.getBytes(Charset.forName(charset)));

        Endpoint endpoint =
                Endpoint.parse("[::1]:12000").withId("one").withWeight(7).withMetadata("zone", "é");
        assertThat(registry.resolve("greeter").endpoints()).containsExactly(endpoint);
        assertThat(registry.resolve("greeter").revision()).isEqualTo(41);
        registry.renew(Lease.of("greeter", endpoint, TTL, "t-1"));
        assertThat(new String(registry.snapshot(), UTF_8)).isEqualTo(fixture.replaceAll("\\s", ""));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "[]",
                "{\"format\":2,\"revision\":1,\"leases\":[]}",
                "{\"format\":1,\"revision\":1,\"leases\":[{}]}"
            })
    void aMalformedSnapshotChangesNothing(String text) {
        registry.register("s", A, TTL);
        assertThatThrownBy(() -> registry.restore(text.getBytes(UTF_8)))
                .isInstanceOf(MalformedException.class)
                .hasMessageStartingWith("not a registry snapshot");
        assertThat(registry.resolve("s").endpoints()).containsExactly(A);
    }

    @Test
    void aWatcherThatNeverReleasesMakesAWithdrawalUnconfirmed() throws Exception {
        Lease lease = registry.register("s", A, TTL);
        Watcher watcher = registry.watch("s");
        watcher.next(TTL);
        watcher.next(Duration.ZERO);
        assertThat(registry.withdraw(lease, TTL).outcome()).isEqualTo(Withdrawal.Outcome.UNCONFIRMED);
    }

    @Test
    void closingEndsWatchesAndRefusesCalls() {
        Watcher watcher = registry.watch("s");
        registry.close();
        assertThatThrownBy(() -> watcher.next(TTL)).hasMessageContaining("closed");
        assertThatThrownBy(() -> registry.resolve("s")).hasMessageContaining("closed");
    }
}
