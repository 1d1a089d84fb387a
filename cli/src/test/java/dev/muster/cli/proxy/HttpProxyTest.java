package dev.muster.cli.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Names;
import dev.muster.tests.servers.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketException;
import java.security.Provider;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpProxyTest extends ProxyFixture {
    @Test
    void pipelinedRequestsShareAConnectionAndLoseOnlyTheirHopByHopHeaders() throws Exception {
        Provider provider = new Provider();
        String rawUtf8 = "/\u00c3\u00a9?q=%20";
        Wire client = client().send("POST " + rawUtf8
                        + " HTTP/1.1\nHost: h\nConnection: x-hop, content-length\nX-Hop: 1\nContent-Length: 2\n\nhi")
                .send(
                        "HEAD / HTTP/1.1\nHost: h\nConnection: Upgrade, HTTP2-Settings\nUpgrade: h2c\nHTTP2-Settings: AA\n\n"
                                + GET);
        provider.accept()
                .expect("POST " + rawUtf8 + " HTTP/1.1\nHost: h\nContent-Length: 2\n\nhi")
                .send("HTTP/1.1 201 Made\nKeep-Alive: timeout=5\nContent-Length: 0\n\n")
                .expect("HEAD / HTTP/1.1\nHost: h\n\n")
                .send("HTTP/1.1 200 OK\nContent-Length: 9\n\n")
                .expect(GET)
                .send(OK);
        client.expect("HTTP/1.1 201 Made\nContent-Length: 0\n\nHTTP/1.1 200 OK\nContent-Length: 9\n\n" + OK);
        assertThat(provider.withdraw(LONG)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void bodiesStreamBothWaysAndAWithdrawalWaitsForTheLastByte() throws Exception {
        Provider provider = new Provider();
        String head = "PUT / HTTP/1.1\nHost: h\nExpect: 100-continue\nTransfer-Encoding: chunked\n\n";
        Wire client = client().send(head);
        Wire server = provider.accept().expect(head).send("HTTP/1.1 100 Continue\n\n");
        client.expect("HTTP/1.1 100 Continue\n\n").send("1\na\n");
        server.expect("1\na\n");
        client.send("0\nSum: 1\n\n");
        server.expect("0\nSum: 1\n\n").send("HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n1\nb\n");
        client.expect("HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n1\nb\n");

        assertThat(provider.withdraw(Duration.ofMillis(100))).isEqualTo(Withdrawal.Outcome.TIMED_OUT);
        server.send("0\n\n");
        client.expect("0\n\n");
        assertThat(provider.withdraw(LONG)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSideThatDoesNotReadStopsTheOtherAndLosesNothing(boolean upload) throws Exception {
        int mebibytes = 128;
        String length = "Content-Length: " + (mebibytes << 20) + "\n\n";
        Provider provider = new Provider();
        Wire client = client().send(upload ? "PUT / HTTP/1.1\n" + length : GET);
        Wire server = provider.accept();
        server.head();
        if (!upload) {
            server.send("HTTP/1.1 200 OK\n" + length);
            client.head();
        }
        AtomicInteger sent = new AtomicInteger();
        FutureTask<Void> sending = new FutureTask<>(() -> {
            for (byte[] block = new byte[1 << 20]; sent.get() < mebibytes; sent.incrementAndGet()) {
                (upload ? client : server).socket().getOutputStream().write(block);
            }
            return null;
        });
        Thread.startVirtualThread(sending);
        await().during(Duration.ofMillis(500)).until(() -> sent.get() < mebibytes / 2);
        (upload ? server : client).socket().getInputStream().skipNBytes(mebibytes << 20);
        sending.get();
    }

    @Test
    void anAnswerThatEndsWithItsConnectionIsChunkedAndAnOldClientGetsNoChunks() throws Exception {
        Provider provider = new Provider();
        Wire client = client().send(GET);
        provider.accept().expect(GET).send("HTTP/1.0 200 OK\n\nok").close();
        client.expect("HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n2\nok\n0\n\n")
                .send("GET / HTTP/1.0\n\n");
        provider.accept()
                .expect("GET / HTTP/1.1\nHost: " + provider.lease.endpoint().address() + "\n\n")
                .send("HTTP/1.1 103 Early Hints\n\nHTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n2\nok\n0\n\n");
        assertThat(client.rest()).isEqualToIgnoringCase("HTTP/1.1 200 OK\nConnection: close\n\nok");
    }

    @Test
    void aClientThatShutsItsOutputStillGetsItsAnswer() throws Exception {
        Provider provider = new Provider();
        Wire client = client().send(GET);
        client.socket().shutdownOutput();
        provider.accept().expect(GET).send(OK);
        assertThat(client.rest()).isEqualTo(OK);
    }

    @Test
    void aClientThatGivesUpOnItsAnswerLetsGo() throws Exception {
        Provider provider = new Provider();
        Wire client = client().send(GET);
        Wire server = provider.accept().expect(GET);
        client.close();
        assertThat(server.rest()).isEmpty();
        assertThat(provider.withdraw(LONG)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void bytesBeyondAnAnswerDoNotReachTheNextRequest() throws Exception {
        Provider provider = new Provider();
        Wire client = client().send(GET);
        provider.accept().expect(GET).send(OK + "stray");
        client.expect(OK).send(GET);
        provider.accept().expect(GET).send(OK);
        client.expect(OK);
    }

    @Test
    void aClientThatLeavesHalfWayThroughItsRequestLetsGo() throws Exception {
        Provider provider = new Provider();
        Wire client = client().send("PUT / HTTP/1.1\nContent-Length: 2\n\na");
        Wire server = provider.accept();
        server.head();
        client.close();
        assertThat(server.rest()).isEqualTo("a");
        assertThat(provider.withdraw(LONG)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void anAnswerThatComesBeforeTheRequestEndsIsDelivered() throws Exception {
        Provider provider = new Provider();
        Wire client = client().send("PUT / HTTP/1.1\nContent-Length: 99999999\n\n");
        try (Wire server = provider.accept()) {
            server.head();
            server.send("HTTP/1.1 413 Too Large\nContent-Length: 0\n\n");
        }
        client.socket().getOutputStream().write(new byte[8 << 20]);
        assertThat(client.rest()).startsWith("HTTP/1.1 413").containsIgnoringCase("connection: close");
    }

    @Test
    void aRequestThatWasNeverSentGoesOnHoweverManyAreDown() throws Exception {
        IntStream.range(0, 5)
                .forEach(i -> list(Endpoint.of("127.0.0.1", Ports.free()).withWeight(60_000)));
        list(Endpoint.of(Names.create("gone"), 1).withWeight(60_000));
        Provider provider = new Provider(
                new ServerSocket(0, 50, InetAddress.getLoopbackAddress()),
                endpoint -> Endpoint.of(Names.create("web_", "127.0.0.2", "127.0.0.1"), endpoint.port())
                        .withWeight(1));
        String post = "POST / HTTP/1.1\nHost: h\nContent-Length: 2\n\nhi";
        Wire client = client().send(post);
        provider.accept().expect(post).send(OK);
        client.expect(OK);
    }

    @Test
    void aRequestThatWasSentIsNotRepeatedAndItsProviderIsSidelined() throws Exception {
        Provider dying = new Provider();
        Wire client = client().send(GET);
        Wire server = dying.accept().expect(GET);
        Provider other = new Provider();
        server.close();
        assertThat(client.error())
                .startsWith("HTTP/1.1 502")
                .contains(dying.lease.endpoint().address());
        assertThat(view.all().endpoints()).containsExactly(other.lease.endpoint());
        client.send("GET /next HTTP/1.1\n\n");
        other.accept().expect("GET /next");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Content-Length: 9\n\nhalf", "Transfer-Encoding: chunked\n\n4\nhalf\n"})
    void anAnswerThatIsCutShortNeverLooksWhole(String part) throws Exception {
        Provider provider = new Provider();
        Wire client = client().send("GET / HTTP/1.0\n\n");
        try (Wire server = provider.accept()) {
            server.head();
            server.send("HTTP/1.1 200 OK\n" + part);
            client.head();
        }
        assertThatThrownBy(client::rest).isInstanceOf(SocketException.class);
    }

    @Test
    void withNobodyToCallItSaysWhy() throws Exception {
        Wire client = client().send(GET);
        assertThat(client.error()).startsWith("HTTP/1.1 503").contains("no endpoint of s to pick: none is registered");
        Endpoint down = list(Endpoint.of("127.0.0.1", Ports.free())).endpoint();
        assertThat(client.send(GET).error()).startsWith("HTTP/1.1 503").contains(down.address(), "refused");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "nonsense\n\n",
                "POST / HTTP/1.1\nTransfer-Encoding: gzip\n\n",
                "POST / HTTP/1.0\nTransfer-Encoding: chunked\n\n0\n\n",
                "POST / HTTP/1.1\nContent-Length: 1\nContent-Length: 2\n\nab",
                "POST / HTTP/1.1\nContent-Length: 3\nTransfer-Encoding: chunked\n\n0\n\n",
                "CONNECT h:1 HTTP/1.1\n\n",
                "PRI * HTTP/2.0\n\nSM\n\n"
            })
    void aRequestThatCouldBeMisreadIsRefusedWithAllThatFollows(String request) throws Exception {
        new Provider();
        assertThat(client().send(request + GET).rest())
                .matches("(?s)HTTP/1.1 (400|501|505) .*")
                .containsOnlyOnce("muster proxy: ");
    }

    @Test
    void aSilentProviderGivesATimeoutAndAnIdleClientIsClosed() throws Exception {
        idleTimeout = Duration.ofMillis(400);
        Provider provider = new Provider();
        assertThat(client().send(GET).rest()).startsWith("HTTP/1.1 504");
        assertThat(provider.withdraw(LONG)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void aHeaderKeepsItsRequestsOnOneEndpoint() throws Exception {
        List<Provider> providers = List.of(new Provider(), new Provider(), new Provider());
        Wire client = client();
        for (int user = 0; user < 10; user++) {
            try (Pick owner = view.pick("u" + user)) {
                client.send("GET / HTTP/1.1\nUser: u" + user + "\n\n");
                Provider expected = providers.stream()
                        .filter(each -> each.lease.endpoint().equals(owner.endpoint()))
                        .findAny()
                        .orElseThrow();
                expected.accept().send("HTTP/1.1 204 Done\nConnection: close\n\n");
                client.expect("HTTP/1.1 204 Done\n\n");
            }
        }
    }

    @Test
    void anUpgradedConnectionCarriesAnyBytesAndLetsGo() throws Exception {
        Provider provider = new Provider();
        String upgrade = "Connection: Upgrade\nUpgrade: websocket\n\n";
        Wire client = client().send("GET / HTTP/1.1\nHost: h\n" + upgrade);
        Wire server = provider.accept()
                .expect("GET / HTTP/1.1\nHost: h\n" + upgrade)
                .send("HTTP/1.1 101 Switching\n" + upgrade + "\u0081first");
        client.expect("HTTP/1.1 101 Switching\n" + upgrade + "\u0081first");
        assertThat(provider.withdraw(LONG)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        client.send("\u0000ping");
        server.expect("\u0000ping").send("bye").close();
        assertThat(client.rest()).isEqualTo("bye");
    }

    @ParameterizedTest
    @CsvSource({"127.0.0.1,, 200", "other.test,, 503", "other.test, other.test, 200"})
    void aSecureEndpointIsCalledOverTlsIfItsCertificateHasItsName(String certified, String name, int status)
            throws Exception {
        Certificates.Issued issued = keep(new Certificates()).issue(certified);
        tls = new UpstreamTls(Tls.fromFiles(issued.ca(), null, null).context(), false, name);
        Provider provider = new Provider(
                Tls.fromFiles(null, issued.cert(), issued.key())
                        .context()
                        .getServerSocketFactory()
                        .createServerSocket(0, 50, InetAddress.getLoopbackAddress()),
                endpoint -> endpoint.withMetadata("secure", "true"));
        Wire client = client().send(GET);
        Wire server = provider.accept();
        if (status == 200) {
            server.expect(GET).send(OK);
            client.expect(OK);
        } else {
            assertThatThrownBy(() -> server.expect(GET)).isInstanceOfAny(IOException.class, AssertionError.class);
            assertThat(client.error()).startsWith("HTTP/1.1 503").contains("subject alternative names");
        }
    }

    @Test
    void aDrainFinishesWhatIsOpenAndThenEnds() throws Exception {
        Provider provider = new Provider();
        Wire idle = client();
        Wire busy = client().send(GET);
        Wire server = provider.accept().expect(GET);
        FutureTask<Integer> cut = new FutureTask<>(() -> proxy.drain(LONG));
        Thread.startVirtualThread(cut);

        assertThat(idle.rest()).isEmpty();
        assertThat(cut).isNotDone();
        server.send(OK);
        assertThat(busy.rest()).containsIgnoringCase("connection: close").endsWith("ok");
        busy.close();
        assertThat(cut.get()).isZero();
    }

    @Test
    void connectionsBeyondTheLimitAreRefusedUntilOneEnds() throws Exception {
        maxConnections = 1;
        Wire first = client().send(GET);
        first.error();
        assertThatThrownBy(() -> client().rest()).isInstanceOf(SocketException.class);
        first.close();
        await().ignoreExceptions().until(() -> client().send(GET).error().contains("503"));
    }
}
