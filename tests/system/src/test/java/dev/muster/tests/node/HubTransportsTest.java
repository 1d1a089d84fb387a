package dev.muster.tests.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.server.HubStartException;
import dev.muster.node.InstanceId;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.node.runtime.Node;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.support.Ledger;
import dev.muster.tests.support.Owner;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The transports of the hub's node, and the peers that share few or none of them. */
class HubTransportsTest extends NodeFixture {
    @TempDir
    Path folder;

    private Map<String, byte[]> hubsEntries() {
        return hub.node().orElseThrow().address().entries();
    }

    private Owner answering(Node.Builder builder, AtomicBoolean ok) {
        Node node = closing(builder.start());
        node.handle(Operation.text("velo_hub_heartbeat"), request -> "{\"seq\":0,\"ok\":" + ok + "}");
        return register(node.peerInfo(), null);
    }

    private static PeerInfo peerAt(String transport, String entry) {
        return PeerInfo.of(InstanceId.random(), WorkerAddress.of(Map.of(transport, entry.getBytes(UTF_8))));
    }

    private ServerSocketChannel muteSocket(Path path) throws Exception {
        ServerSocketChannel socket = closing(ServerSocketChannel.open(StandardProtocolFamily.UNIX));
        socket.bind(UnixDomainSocketAddress.of(path)).configureBlocking(false);
        return socket;
    }

    @Test
    void aDefaultHubProbesOverASocketThatOnlyItsUserSeesAndLeavesNoFile() throws Exception {
        set("heartbeat_interval_ms", 100);
        start();
        Path socket = Path.of(new String(hubsEntries().get("uds"), UTF_8).substring("uds://".length()));
        assertThat(Files.getPosixFilePermissions(socket.getParent()))
                .isEqualTo(PosixFilePermissions.fromString("rwx------"));
        AtomicBoolean ok = new AtomicBoolean(true);
        Owner owner = answering(Node.builder().uds(folder.resolve("peer")), ok);
        outliveTheTtl(owner);
        ok.set(false);
        await().until(() -> owner.lookUp().status() == 404);
        hub.close();
        assertThat(socket.getParent()).doesNotExist();
    }

    @Test
    @Tag("long")
    void aHubProbesOverUcxIfItIsGivenIt() throws Exception {
        set("heartbeat_interval_ms", 150, "heartbeat_max_failures", 1000);
        Node.Builder peer = Loopback.node("ucx");
        hub = builder().nodeTransport(() -> Loopback.transport("ucx")).serve();
        outliveTheTtl(answering(peer, new AtomicBoolean(true)));
    }

    @Test
    void aPeerThatNeverAnswersOverItsSocketIsLoggedOnceAndLivesByItsHeartbeats() throws Exception {
        set("heartbeat_interval_ms", 50, "heartbeat_max_failures", 1);
        start();
        Supplier<String> log = captureLog();
        muteSocket(folder.resolve("peer"));
        Owner owner = register(peerAt("uds", "uds://" + folder.resolve("peer")), null);
        await().until(() -> log.get().contains(owner.id() + " does not answer over its Unix socket"));
        stays(() -> owner.heartbeat().status() == 200);
        assertThat(log.get()).containsOnlyOnce("does not answer");
    }

    @Test
    void aPeerThatSharesNoTransportIsLoggedWithTheCause() {
        start();
        Supplier<String> log = captureLog();
        Owner other = register(peerAt("zmq", "tcp://127.0.0.1:1"), null);
        Owner remote = register(peerAt("uds", "uds://" + folder.resolve("absent")), null);
        plain("s", "'host':'a','port':1");
        assertThat(log.get().lines().filter(line -> line.contains("will not be probed")))
                .satisfiesExactly(
                        line -> assertThat(line).contains(other.id(), "offers \"zmq\"", "has \"tcp, uds\""),
                        line -> assertThat(line).contains(remote.id(), "cannot see its Unix socket"));
        assertThat(probe(other).is(502).field("message")).contains("offers \"zmq\"");
    }

    @Test
    void aHubThatOtherMachinesReachDialsNoSocketUntilItIsGivenOne() throws Exception {
        set("node_bind_addr", "0.0.0.0", "advertise", "127.0.0.1");
        start();
        Supplier<String> log = captureLog();
        ServerSocketChannel bystander = muteSocket(folder.resolve("bystander"));
        probe(register(peerAt("uds", "uds://" + folder.resolve("bystander")), null))
                .is(502);
        assertThat(bystander.accept()).isNull();
        assertThat(log.get()).contains("node_socket gives the hub a Unix socket");

        set("node_socket", folder.resolve("hub").toString());
        restartWithRecords();
        probe(answering(Node.builder().uds(folder.resolve("peer")), new AtomicBoolean(true)))
                .is(200);
    }

    @Test
    void aHubThatRequiresTlsOfNodesOpensNoWayAroundIt() {
        Certificates.Issued issued = closing(new Certificates()).issue("127.0.0.1");
        set(
                "tls_cert_file",
                issued.cert().toString(),
                "tls_key_file",
                issued.key().toString());
        set("tls_ca_file", issued.ca().toString(), "node_tls", "required");
        assertThatThrownBy(builder().nodeTransport(() -> Loopback.transport("grpc"))::serve)
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining("node_tls is required");
        start();
        assertThat(hubsEntries()).containsOnlyKeys("tcp");
    }

    @Test
    void anExtensionServesNoHandlerOverATransportThatNothingGuards() {
        Ledger ledger = new Ledger(true);
        hub = builder(ledger).nodeTransport(() -> Loopback.transport("zmq")).serve();
        assertThatThrownBy(() -> ledger.hub.messenger().orElseThrow().handle(WORK, request -> ""))
                .hasMessageContainingAll("zmq", "insecure");
    }

    @Test
    void transportsThatTheConfigRulesOutAreRefused() throws Exception {
        assertThatThrownBy(builder().nodeTransport(() -> Loopback.transport("tcp"))::serve)
                .hasMessageContaining("node_port");
        set("node_socket", Files.writeString(folder.resolve("file"), "kept").toString());
        assertThatThrownBy(this::start)
                .isInstanceOf(HubStartException.class)
                .hasMessageEndingWith("file is already in use");
        set("node_port", "off");
        assertThatThrownBy(this::start).hasMessageContaining("node_port is off");
        set("node_port", 0, "node_socket", "off");
        start();
        assertThat(hubsEntries()).containsOnlyKeys("tcp");
    }
}
