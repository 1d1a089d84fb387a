package dev.muster.tests.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.client.Operator;
import dev.muster.hub.protocol.HubRules;
import dev.muster.hub.protocol.Selector;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.support.HubFixture;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class RulesOnEtcdTest extends HubFixture {
    private EtcdCluster etcd;
    private HubClient staging;

    @BeforeEach
    void startEtcd() {
        etcd = closing(EtcdCluster.start(1));
        set("store", "etcd://" + etcd.hosts() + "/p?custody_ttl=60s");
        staging = closing(HubClient.connect(uri() + "/staging"));
    }

    @AfterEach
    void stopTheHubBeforeItsStore() {
        hub.close();
    }

    @Test
    void theStoredFormsOfRulesAndOfANamespaceOpenWhole() throws Exception {
        for (String line : Files.readAllLines(
                Path.of(System.getProperty("muster.root"), "hub/etcd/src/test/resources/prefix-v2.txt"))) {
            String[] pair = line.split(" ", 2);
            etcd.ctl("put", "/p/" + pair[0], pair[1]);
        }
        startEmpty();

        HubRules rules = staging.operator().rules();
        assertThat(rules.cordons())
                .extracting(HubRules.Rule::selector)
                .containsExactly(Selector.where("zone", "b"), Selector.endpoint("db", "gone"));
        assertThat(rules.cordons().getFirst().until()).hasValue(Instant.ofEpochMilli(4_000_000_000_000L));
        assertThat(rules.splits().getFirst().matching().percent()).isCloseTo(12.5, Assertions.within(0.01));
        assertThat(staging.operator().endpoints("web").endpoints().getFirst().unlisted())
                .hasValue("cordoned by on-call at 127.0.0.1: power work");
        assertThat(staging.resolve("db").endpoints()).extracting(Endpoint::id).containsExactly("a/b", "replica");
        assertThat(staging.operator().endpoints("db").endpoints().getLast().unlisted())
                .hasValue("its check fails: connection refused");
        assertThat(client().services()).isEmpty();
    }

    @Test
    void rulesAreOnNoLeaseAndBindTheNextHub() {
        startEmpty();
        Operator operator = staging.operator();
        Hold hold = closing(Hold.builder(staging, "web", Endpoint.parse("192.0.2.1:80"))
                .ttl(Duration.ofSeconds(2))
                .withdrawalDelay(Duration.ZERO)
                .start());
        operator.add("web", Endpoint.parse("192.0.2.2:80"));
        operator.cordon(Selector.endpoint("web", "192.0.2.1:80"));
        operator.split("web", "v", "2", 5);
        operator.clearSplit("web");
        assertThat(etcd.ctl("get", "/p/r/", "--prefix", "-w", "json"))
                .contains("\"count\":2")
                .doesNotContain("lease");
        String rules = operator.rules().toJson();

        hub.close();
        startEmpty();

        assertThat(operator.rules().toJson()).isEqualTo(rules);
        await().until(() -> hold.status() == Hold.Status.CORDONED);
        assertThat(staging.resolve("web").endpoints()).extracting(Endpoint::id).containsExactly("192.0.2.2:80");
        hold.close();
    }
}
