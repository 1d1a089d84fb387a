package dev.muster.discovery.etcd.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.spi.RegistryUri;
import dev.muster.tests.servers.EtcdCluster;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class MissedChangeCheckTest {
    @Test
    @Tag("long")
    void aPutOrADeleteUnderThePrefixIsNoticedAndNothingElseIs() {
        try (EtcdCluster cluster = EtcdCluster.start(1, "--heartbeat-interval=20", "--election-timeout=200");
                Etcd etcd = new Etcd(new EtcdUri(
                        RegistryUri.parse("etcd://" + cluster.addGrpcProxy().address())))) {
            MissedChangeCheck check = new MissedChangeCheck(etcd, Etcd.bytes("/s/"), Duration.ofSeconds(30));
            cluster.ctl("put", "/s/a", "1");
            cluster.ctl("put", "/s/b", "1");
            long seen = cluster.revision();
            assertThat(check.nothingChangedAfter(seen)).isTrue();

            cluster.ctl("put", "/t/a", "1");
            cluster.compact();
            assertThat(check.nothingChangedAfter(seen)).isTrue();

            cluster.ctl("put", "/s/b", "2");
            assertThat(check.nothingChangedAfter(seen)).isFalse();
            seen = cluster.revision();
            assertThat(check.nothingChangedAfter(seen)).isTrue();

            cluster.ctl("del", "/s/a");
            assertThat(check.nothingChangedAfter(seen)).isFalse();
            assertThat(check.nothingChangedAfter(cluster.revision())).isTrue();
        }
    }
}
