package dev.muster.discovery.etcd.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.etcd.jetcd.Client;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class EtcdTest {
    private static Etcd.Request<String> answeredAtTheSecondTry() {
        AtomicInteger tries = new AtomicInteger();
        return unused ->
                tries.incrementAndGet() == 2 ? CompletableFuture.completedFuture("answer") : new CompletableFuture<>();
    }

    @Test
    void anApplicationsClientGetsASecondTryUntilItHasAnswered() {
        try (Client neverDialled = Client.builder().target("ip:///127.0.0.1:1").build();
                Etcd etcd = new Etcd(neverDialled, Duration.ofMillis(20))) {
            assertThat(etcd.call(answeredAtTheSecondTry())).isEqualTo("answer");

            assertThatThrownBy(() -> etcd.call(answeredAtTheSecondTry())).hasMessageContaining("did not answer");
        }
    }
}
