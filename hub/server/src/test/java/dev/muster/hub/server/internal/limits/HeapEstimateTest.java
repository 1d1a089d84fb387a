package dev.muster.hub.server.internal.limits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeapEstimateTest {
    @ParameterizedTest
    @CsvSource({"512, 100000, 1000", "2560, 500000, 50000"})
    void theDefaultsAllowTheDocumentedFleetsAlsoFromOneAddress(long heapMib, long endpoints, int watches) {
        Endpoint endpoint = Endpoint.of("10.100.100.100", 12000).withMetadata("zone", "eu-west-1a");
        StoreRecord record = StoreRecord.builder(InstanceId.random(), UUID.randomUUID(), Duration.ofSeconds(10))
                .services(Map.of("payments-ledger", endpoint))
                .build();

        Limits limits = new Limits(Settings.DEFAULTS, heapMib << 20, 100_000, false);
        Client fleet = new Client(null, InetAddress.getLoopbackAddress());
        limits.registryBytes.acquire(Client.HUB, endpoints / 100 * HeapEstimate.SERVICE_BYTES);
        limits.watches.acquire(fleet, 1);

        assertThat(limits.registryBytes.tryAcquire(fleet, endpoints * HeapEstimate.of(record)))
                .isTrue();
        assertThat(limits.watches.tryAcquire(fleet, watches * 7L / 8 - 1)).isTrue();
    }
}
