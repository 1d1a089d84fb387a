package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.hub.etcd.EtcdStores;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Names;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** etcd is reached by every spelling of its name, and at every address that the name has. */
class EtcdAddressesTest extends EtcdFixture {
    private static final String[] QUICK_START = {"--heartbeat-interval=20", "--election-timeout=200"};

    private int port() {
        return etcd.members().getFirst().port();
    }

    /** Another address of the one member. */
    private FaultProxy alsoAt(String address) {
        return closing(new FaultProxy(Names.loopback(address), port(), port()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everySpellingWorksAndACertificateIsCheckedAgainstTheName(boolean tls) throws Exception {
        String plain = Names.create("etcd", "127.0.0.2", "127.0.0.1");
        String underscore = Names.create("app_etcd_", "::1");
        Certificates authority = closing(new Certificates());
        etcd = closing(
                tls
                        ? EtcdCluster.startWithTls(authority.issue("127.0.0.1", "::1", plain, underscore))
                        : EtcdCluster.start(1, QUICK_START));
        alsoAt("::1");
        String query = tls ? "?" + authority.issue().parameters() : "";

        for (String host : List.of(
                plain,
                plain.toUpperCase(Locale.ROOT),
                plain + ".",
                underscore,
                underscore + ".",
                "[::1]",
                "[0:0:0:0:0:0:0:1]",
                "[::ffff:127.0.0.1]")) {
            String uri = "etcd://" + host + ":" + port();
            try (Registry registry = Registry.open(uri + query)) {
                assertThat(registry.services()).as(host).isEmpty();
            }
            try (HubStore store = EtcdStores.connect(uri + "/hub" + query)) {
                assertThat(store.size()).as(host).isZero();
            }
        }
        if (tls) {
            for (String label : List.of("other", "other_")) {
                assertFails("etcd://" + Names.create(label, "127.0.0.1") + ":" + port() + query, "TLS with etcd");
            }
        }
    }

    @Test
    void aNameWithoutAnAddressIsPassedOverOrNamed() {
        etcd = closing(EtcdCluster.start(1, QUICK_START));
        String nowhere = Names.create("nowhere");

        assertThat(open("etcd://" + nowhere + "," + etcd.hosts()).services()).isEmpty();
        assertFails("etcd://" + nowhere, nowhere);
    }

    @Test
    @Tag("long")
    void anAddressThatIsSilentOrGoesDownIsLeftAndTheNameIsResolvedAgain() throws Exception {
        etcd = closing(EtcdCluster.start(1, QUICK_START));
        alsoAt("127.0.0.2").blackHole(true);
        FaultProxy second = alsoAt("127.0.0.3");
        FaultProxy third = alsoAt("127.0.0.4");
        String name = Names.create("etcd", "127.0.0.2", "127.0.0.3", "127.0.0.4");
        String uri = "etcd://" + name + ":" + port();
        Registry registry = open(uri + "?timeout=2s");
        Lease lease = registry.register("s", A, TTL);
        View view = follow(registry);
        Registry byHub = hubOn(uri + "/hub?timeout=2s");

        second.refuse(true);
        registry.renew(lease);
        registry.register("s", B, TTL);
        awaitCurrent(view, A, B);

        alsoAt("127.0.0.5");
        Names.set(name, "127.0.0.5");
        third.refuse(true);
        open("etcd://" + etcd.hosts()).register("s", C, TTL);
        awaitCurrent(view, A, B, C);
        await().ignoreExceptions().until(() -> byHub.register("s", A, TTL) != null);
    }
}
