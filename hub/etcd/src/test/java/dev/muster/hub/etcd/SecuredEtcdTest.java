package dev.muster.hub.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreException;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecuredEtcdTest extends StoreFixture {
    private static final String PASSWORD = "hunter@2/x";

    private Certificates authority;

    @Override
    EtcdCluster startEtcd() {
        authority = closing(new Certificates());
        return EtcdCluster.startWithTls(authority.issue("127.0.0.1"));
    }

    @Test
    void tlsAndALoginWorkAlsoAcrossARestartAndEachMistakeIsNamedWithNoSecret(@TempDir Path folder) throws Exception {
        etcd.requireLogin("hub", PASSWORD, "/p/");
        Certificates.Issued client = authority.issue();
        String where = "@127.0.0.1:" + Ports.free() + "," + etcd.hosts();
        Path file = Files.writeString(folder.resolve("password"), PASSWORD + "\r\n");

        HubStore store = open("etcd://hub" + where + "/p?password_file=" + file + "&" + client.parameters());
        add(store);
        etcd.killAll();
        awaitState(store, Continuity.DEGRADED);
        etcd.startAll();
        awaitState(store, Continuity.LIVE);
        add(store);
        store.close();
        String login = "etcd://hub:hunter%402%2Fx" + where;
        assertThat(open(login + "/p?" + client.parameters()).size()).isEqualTo(2);

        Map.of(
                        "etcd://hub:hunter3" + where + "/p?" + client.parameters(), "authentication failed",
                        login + "/other?" + client.parameters(), "permission denied",
                        login + "/p?ca_file=" + closing(new Certificates()).ca(), "TLS with etcd at " + etcd.hosts())
                .forEach((uri, cause) -> assertThatThrownBy(() -> EtcdStores.standBy(uri))
                        .isInstanceOf(StoreException.class)
                        .hasMessageContaining(cause)
                        .hasMessageNotContaining("hunter"));
        assertThat(log()).doesNotContain("hunter");
    }
}
