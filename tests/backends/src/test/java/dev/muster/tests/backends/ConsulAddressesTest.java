package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.ConsulAgents;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Names;
import dev.muster.tests.servers.Ports;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Consul by name: every address of it, in every spelling. A name's addresses may be different agents. */
@Tag("long")
class ConsulAddressesTest extends BackendFixture {
    private final int port = Ports.free();

    private FaultProxy proxy(String address, int at, int target) {
        return closing(new FaultProxy(Names.loopback(address), at, target));
    }

    private static void reorder(String name, String... addresses) {
        Names.set(name, addresses);
        await().until(() -> InetAddress.getAllByName(name)[0].getHostAddress().equals(addresses[0]));
    }

    @Test
    void eachSpellingWorksPastADeadAddressWithAndWithoutTls() {
        Certificates authority = closing(new Certificates());
        List<String> names = List.of(
                Names.create("consul", "127.0.0.2", "127.0.0.1"), Names.create("the_consul", "127.0.0.2", "127.0.0.1"));
        Certificates.Issued own = authority.issue(names.getFirst(), names.getLast(), "::1");
        ConsulAgents consul = closing(ConsulAgents.start(
                1, "ports { https = %d } cert_file = \"%s\" key_file = \"%s\"".formatted(port, own.cert(), own.key())));
        int plain = consul.agents().getFirst().port();
        proxy("::1", plain, plain);
        proxy("::1", port, port);
        String tls = ":" + port + "?ca_file=" + own.ca();

        for (String name : List.of(names.getFirst(), names.getLast(), "[0:0:0:0:0:0:0:1]")) {
            for (String host : List.of(name, name.startsWith("[") ? "[::1]" : name.toUpperCase(Locale.ROOT) + ".")) {
                Lease lease = open("consul://" + host + ":" + plain).register("s", A, TTL);
                assertThat(open("consul://" + host + tls).resolve("s").endpoints())
                        .as(host)
                        .containsExactly(lease.endpoint());
            }
        }
        assertFails("consul://" + Names.create("other", "127.0.0.2", "127.0.0.1") + tls, "Consul at other");
        assertFails("consul://" + Names.create("the_other", "127.0.0.1") + tls, "TLS with Consul");
    }

    /** The agents stay up, so each goes on vouching for what was registered with it. */
    @Test
    void aLeaseStaysWithItsAgentUntilThatIsSilentThenMovesWithoutAGapAndLeavesNothingListed() throws Exception {
        ConsulAgents consul = closing(ConsulAgents.start(2));
        FaultProxy first = proxy("127.0.0.2", port, consul.agents().getLast().port());
        proxy("127.0.0.3", port, consul.agents().getFirst().port());
        String name = Names.create("consul", "127.0.0.2", "127.0.0.3");
        String uri = "consul://" + name + ":" + port;
        List<Hold.Status> statuses = new CopyOnWriteArrayList<>();
        Hold hold = closing(Hold.builder(open(uri), "s", A)
                .withdrawalDelay(Duration.ZERO)
                .onStatus(statuses::add)
                .start());
        Registry other = open(uri);
        Lease lease = other.register("s", B, TTL);
        Registry direct = open("consul://" + consul.agents().getFirst().address());
        View view = follow(direct);
        View cutOff =
                closing(View.builder(open(uri + "?wait=1s"), "s").follow()).awaitLoaded(PATIENCE);

        reorder(name, "127.0.0.3", "127.0.0.2");
        other.renew(lease);
        reorder(name, "127.0.0.2", "127.0.0.3");
        first.blackHole(true);

        other.deregister(lease);
        assertThat(direct.resolve("s").endpoints()).containsExactly(A);
        await().until(() -> statuses.size() > 2 && statuses.getLast() == Hold.Status.LISTED);
        assertThat(statuses).doesNotContain(Hold.Status.SUPERSEDED);
        assertThat(consul.get("/v1/agent/services")).contains("s~a~");
        assertAlwaysShown(A);
        hold.close();
        assertThat(direct.resolve("s").endpoints()).isEmpty();
        awaitCurrent(view);
        awaitCurrent(cutOff);
    }
}
