package dev.muster.frontends.dns.internal;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.internal.net.Hosts;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AmplificationLimitTest {
    private final AtomicLong nanos = new AtomicLong();
    private final AmplificationLimit limit = new AmplificationLimit(5000, nanos::get);

    private boolean allows(String source, int excessBytes) {
        return limit.allows(Hosts.literal(source).orElseThrow(), excessBytes);
    }

    @ParameterizedTest
    @CsvSource({"192.0.2.1, 192.0.2.200, 198.51.100.1", "2001:db8::1, 2001:db8:0:ff::2, 2001:db8:1::1"})
    void aNetworkIsSentOnlySoMuchMoreThanCameFromIt(String source, String neighbour, String other) {
        assertThat(allows(source, 5000)).isTrue();
        assertThat(allows(neighbour, 1)).isFalse();
        assertThat(allows(neighbour, 0)).isTrue();
        assertThat(allows(other, 1000)).isTrue();
        assertThat(allows("127.0.0.1", Integer.MAX_VALUE)).isTrue();
        nanos.addAndGet(SECONDS.toNanos(1));
        assertThat(allows(neighbour, 1000)).isTrue();
    }
}
