package dev.muster.hub.server.internal.limits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.server.internal.config.Settings;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LimitsTest {
    private static final long MIB = 1 << 20;

    private static Client at(int host) {
        return at(null, host);
    }

    private static Client at(String token, int host) {
        return new Client(
                token, Hosts.literal("10.0." + host / 256 + "." + host % 256).orElseThrow());
    }

    private static Stream<Long> values(Settings settings, long heapMib, long openFiles, boolean tls) {
        Limits limits = new Limits(settings, heapMib * MIB, openFiles, tls);
        return Stream.of(
                (long) limits.bodyBytes.value(),
                limits.registryBytes.max() / MIB,
                limits.connections.max(),
                limits.watches.max(),
                limits.newRequestQuota().max());
    }

    private static Quota registrations(int max) {
        return new Limits(Settings.DEFAULTS.with(Map.of("max_registrations", max)), 256 * MIB, 1024, false)
                .registrations;
    }

    /** Takes one step at a time until it is refused, and returns how much it got. */
    private static long fill(Quota quota, Client client, long step) {
        long before = quota.held(client);
        while (quota.tryAcquire(client, step)) {}
        return quota.held(client) - before;
    }

    @Test
    void aLargeMachineHasTheStatedDefaults() {
        assertThat(values(Settings.DEFAULTS, 2048, 1_000_000, false))
                .containsExactly(2_097_152L, 1024L, 70_000L, 50_000L, 10_000L);
    }

    @Test
    void aSmallHeapLowersThemAndTlsLowersThemFurther() {
        assertThat(values(Settings.DEFAULTS, 100, 1_000_000, false))
                .containsExactly(1_048_576L, 50L, 6400L, 5600L, 800L);
        assertThat(values(Settings.DEFAULTS, 100, 1_000_000, true))
                .containsExactly(1_048_576L, 50L, 1600L, 1400L, 800L);
    }

    @Test
    void soDoFewOpenFiles() {
        assertThat(values(Settings.DEFAULTS, 2048, 1024, false))
                .containsExactly(2_097_152L, 1024L, 768L, 672L, 10_000L);
    }

    @Test
    void aLimitThatWasSetStays() {
        Settings set = Settings.DEFAULTS.with(Map.of("max_connections", 40_000, "max_body_bytes", 9_000_000));
        assertThat(values(set, 100, 1024, false)).containsExactly(9_000_000L, 50L, 40_000L, 35_000L, 800L);
        assertThat(fill(new Limits(set, 100 * MIB, 1024, false).connections, at(1), 1))
                .isEqualTo(35_000);
    }

    @Test
    void theLastEighthIsForClientsThatHoldLittle() {
        Quota quota = registrations(640);
        assertThat(fill(quota, at(0), 1)).isEqualTo(560);
        assertThat(IntStream.rangeClosed(1, 9).mapToLong(host -> fill(quota, at(host), 1)))
                .containsExactly(10L, 10L, 10L, 10L, 10L, 10L, 10L, 10L, 0L);
        quota.release(at(0), 5);
        assertThat(fill(quota, at(0), 1)).isZero();
        assertThat(fill(quota, at(9), 1)).isEqualTo(5);
    }

    @Test
    void oneTokenLeavesRoomBothForItsOtherAddressesAndForOtherTokens() {
        Quota quota = registrations(640);
        assertThat(fill(quota, at("fleet", 0), 1)).isEqualTo(560);
        assertThat(IntStream.rangeClosed(1, 100)
                        .mapToLong(host -> fill(quota, at("fleet", host), 1))
                        .sum())
                .isEqualTo(40);
        assertThat(fill(quota, at("other", 0), 1)).isEqualTo(10);
    }

    @Test
    void allLimitsTogetherStayWithinTheHeapAndStillLeaveANewcomerRoom() {
        Limits limits = new Limits(Settings.DEFAULTS, 256 * MIB, 1_000_000, false);
        Map<Quota, Long> bytesEach = new LinkedHashMap<>();
        bytesEach.put(limits.registryBytes, 1L);
        bytesEach.put(limits.follows, 1024L);
        bytesEach.put(limits.connections, 3072L);
        bytesEach.put(limits.unreadBytes, 1L);
        bytesEach.put(limits.bodiesBytes, 1L);
        bytesEach.put(limits.newRequestQuota(), 8192L);
        ToLongFunction<Client> fillAll = client -> bytesEach.entrySet().stream()
                .mapToLong(quota -> quota.getValue() * fill(quota.getKey(), client, quota.getValue() == 1 ? 4096 : 1))
                .sum();

        long greedy = fillAll.applyAsLong(at(0));
        long newcomer = fillAll.applyAsLong(at(1));
        assertThat(bytesEach.keySet()).allMatch(quota -> quota.held(at(1)) > 0);
        long crowd = IntStream.range(2, 100)
                .mapToLong(host -> fillAll.applyAsLong(at(host)))
                .sum();

        assertThat(greedy + newcomer + crowd).isBetween(191 * MIB, 192 * MIB);
        assertThat(limits.bodiesBytes.refusal()).hasMessageContaining("-Xmx").hasMessageContaining("max_bodies_mib");
    }

    @Test
    void storedRecordsPastTheirLimitShutNobodyOut() {
        Limits limits = new Limits(Settings.DEFAULTS, 256 * MIB, 1024, false);
        limits.registryBytes.add(Client.HUB, 1024 * MIB);
        assertThat(fill(limits.connections, at(1), 1)).isEqualTo(672);
        assertThat(limits.registryBytes.tryAcquire(at(1), 1)).isFalse();
    }
}
