package dev.muster.tests.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.internal.security.Tls;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubStartException;
import dev.muster.node.Messenger;
import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.TcpTransport;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Ledger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Handlers on the hub's node, which no token guards. The node listens everywhere, but is dialled only on loopback. */
class ExtensionHandlersTest extends HubFixture {
    private static final Operation<String, String> ECHO = Operation.text("echo");

    private final Ledger ledger = new Ledger(true);
    private final int nodePort = Ports.free();

    @BeforeEach
    void exposeTheNode() {
        set("node_port", nodePort, "node_bind_addr", "0.0.0.0", "advertise", "127.0.0.1");
    }

    private Messenger messenger() {
        return ledger.hub.messenger().orElseThrow();
    }

    private void serveEcho() {
        messenger().handle(ECHO, request -> request.body());
    }

    private Hub.Builder servingFrom(String hook) {
        return builder(ledger.once(hook, this::serveEcho)).token("secret");
    }

    private Node plainNode() {
        return closing(Node.builder().tcp("127.0.0.1", 0).start());
    }

    private Certificates.Issued setNodeTls(String mode) {
        Certificates.Issued own = closing(new Certificates()).issue("127.0.0.1");
        set("tls_ca_file", own.ca().toString(), "tls_cert_file", own.cert().toString());
        set("tls_key_file", own.key().toString(), "node_tls", mode);
        return own;
    }

    @ParameterizedTest
    @CsvSource({"attach, off", "start, on"})
    void aHubWhoseHandlersAnyoneCouldCallDoesNotStart(String hook, String nodeTls) {
        setNodeTls(nodeTls);

        assertThatThrownBy(() -> servingFrom(hook).serve().close())
                .isInstanceOf(HubStartException.class)
                .hasMessageContainingAll("extension ledger", "echo", "node_tls: required", "--insecure");
        assertThat(Ports.isFree(nodePort)).isTrue();
    }

    @Test
    void anExtensionThatOnlyCallsStartsAndCannotAddAHandlerLater() {
        hub = builder(ledger).token("secret").serve();
        Node node = plainNode();
        node.handle(ECHO, request -> request.body());

        assertThat(messenger().peer(node.peerInfo()).call(ECHO, "hello")).isEqualTo("hello");
        assertThatThrownBy(this::serveEcho).hasMessageContainingAll("extension ledger", "node_tls: required");
        assertThatThrownBy(() -> node.peer(messenger().peerInfo()).call(ECHO, ""))
                .hasMessageContaining("not found");
    }

    @ParameterizedTest
    @CsvSource({"insecure, true", "node_bind_addr, 127.0.0.1"})
    void handlersAreServedIfTheRiskIsAcceptedOrTheNodeIsOnLoopback(String key, String value) {
        set(key, value);
        hub = servingFrom("start").serve();

        assertThat(plainNode().peer(hub.node().orElseThrow()).call(ECHO, "hello"))
                .isEqualTo("hello");
    }

    @Test
    void andToCallersWithACertificateIfOneIsRequired() {
        Certificates.Issued own = setNodeTls("required");
        hub = servingFrom("start").serve();
        Node trusted = closing(Node.builder()
                .transport(TcpTransport.builder()
                        .bind("127.0.0.1", 0)
                        .mutualTls(
                                Tls.fromFiles(own.ca(), own.cert(), own.key()).context())
                        .build())
                .start());

        assertThat(trusted.peer(hub.node().orElseThrow()).call(ECHO, "hello")).isEqualTo("hello");
    }
}
