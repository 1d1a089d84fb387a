package dev.muster.hub.etcd.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.etcd.internal.Etcd;
import dev.muster.discovery.spi.RegistryUri;
import io.etcd.jetcd.ByteSequence;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class LockDeadlineTest {
    private static final Duration TTL = Duration.ofHours(1);

    private final StoreUri uri = StoreUri.of(RegistryUri.parse("etcd://never.dialled"));
    private final PrefixOwnership ownership = new PrefixOwnership(
            new Etcd(uri.etcd()), uri, new PrefixLock(ByteSequence.EMPTY, ByteSequence.EMPTY, 1, 1), 2, "g");

    @Test
    void anAnswerCountsFromWhenItsRenewalWasSentAndALaterOneRestoresTheHold() {
        ownership.renewed(System.nanoTime() - TTL.minusSeconds(30).toNanos(), TTL);
        assertThat(ownership.isLockValid()).as("within the allowance for drift").isFalse();

        ownership.renewed(System.nanoTime() - TTL.dividedBy(2).toNanos(), TTL);
        assertThat(ownership.isLockValid()).isTrue();

        ownership.fence("its lock has gone");
        assertThat(ownership.isLockValid()).isFalse();
    }
}
