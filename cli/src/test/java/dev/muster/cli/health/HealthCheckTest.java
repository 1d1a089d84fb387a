package dev.muster.cli.health;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.hub.server.internal.health.AnyCertificate;
import dev.muster.hub.server.internal.health.CheckUrl;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Names;
import dev.muster.tests.servers.Ports;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ServerSocketFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class HealthCheckTest {
    private static final Duration TTL = Duration.ofMinutes(2);
    private static final Tls DEFAULT_TLS = new Tls(null, null);

    private final List<String> log = new CopyOnWriteArrayList<>();
    private final List<List<String>> requests = new CopyOnWriteArrayList<>();
    private final List<ServerSocket> listeners = new ArrayList<>();
    private volatile Handler handler = answer("200 OK");

    private interface Handler {
        void handle(String target, OutputStream out) throws IOException;
    }

    private static Handler answer(String head) {
        return (target, out) -> out.write(("HTTP/1.1 " + head + "\r\n\r\n").getBytes(UTF_8));
    }

    private int serve() throws IOException {
        return serve(ServerSocketFactory.getDefault(), "127.0.0.1");
    }

    private int serve(ServerSocketFactory sockets, String address) throws IOException {
        ServerSocket listener = sockets.createServerSocket(0, 50, Names.loopback(address));
        listeners.add(listener);
        Thread.startVirtualThread(() -> {
            while (!listener.isClosed()) {
                try (Socket socket = listener.accept()) {
                    BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
                    List<String> request = new ArrayList<>();
                    for (String line; (line = in.readLine()) != null && !line.isEmpty(); ) {
                        request.add(line);
                    }
                    if (!request.isEmpty()) {
                        requests.add(request);
                        handler.handle(request.getFirst().split(" ", -1)[1], socket.getOutputStream());
                    }
                } catch (IOException clientLeft) {
                    // Several tests make the client leave early.
                }
            }
        });
        return listener.getLocalPort();
    }

    private HealthCheck check(String url, Tls tls) {
        return HealthCheck.ofUrl(CheckUrl.parse(url, ""), tls, TTL, log::add);
    }

    private HealthCheck check(String url) {
        return check(url, DEFAULT_TLS);
    }

    @AfterEach
    void close() throws IOException {
        for (ServerSocket listener : listeners) {
            listener.close();
        }
    }

    @Test
    void theLoginIsSentAndEachNewReasonIsToldOnceWithNoSecret() throws IOException {
        String address = "127.0.0.1:" + serve();
        HealthCheck check = check("http://probe:SECRET@" + address + "/health?token=SECRET");
        for (String status : List.of("401 SECRET", "401", "503", "204", "503")) {
            handler = answer(status);
            assertThat(check.passes()).isEqualTo(status.equals("204"));
        }
        handler = (target, out) -> out.write(("unknown command " + target).getBytes(UTF_8));
        assertThat(check.passes()).isFalse();
        handler = (target, out) -> {};
        assertThat(check.passes()).isFalse();

        assertThat(requests.getFirst())
                .contains("GET /health?token=SECRET HTTP/1.1", "Authorization: Basic cHJvYmU6U0VDUkVU");
        assertThat(log)
                .map(line -> line.replace("the check of http://" + address + "/health fails: ", ""))
                .containsExactly(
                        "it answers 401, so it refuses the login",
                        "it answers 503",
                        "it answers 503",
                        "its answer is not HTTP",
                        "it closed the connection with no answer");
    }

    @Test
    void aRedirectPassesUnlessItLeadsToAServerErrorOrRefusesTheLogin() throws IOException {
        String place = "127.0.0.1:" + serve() + "/health";
        HealthCheck check = check("http://" + place);
        handler = (target, out) -> answer(target.equals("/health") ? "301 Moved\r\nlocation: /health/" : "503")
                .handle(target, out);
        assertThat(check.passes()).isFalse();
        handler = answer("302 Found\r\nLocation: /health");
        assertThat(check.passes()).isTrue();
        handler = (target, out) -> answer(target.equals("/health") ? "302 Found\r\nLocation: /login" : "401")
                .handle(target, out);
        assertThat(check.passes()).isTrue();
        assertThat(check("http://probe:wrong@" + place).passes()).isFalse();
        handler = answer("302 Found\r\nLocation: http://127.0.0.1:" + Ports.free() + "/login");
        assertThat(check.passes()).isTrue();
        assertThat(log)
                .map(line -> line.replaceFirst(".* fails: ", ""))
                .containsExactly(
                        "it answers 503 after a redirect", "it answers 401 after a redirect, so it refuses the login");
    }

    @Test
    void anEndlessBodyPassesAndEndlessHeadersFail() throws IOException {
        HealthCheck check = check("http://127.0.0.1:" + serve());
        for (String head : List.of("HTTP/1.1 103 Early\r\n\r\nHTTP/1.0 200\n\n", "HTTP/1.1 200 OK\r\nX: ")) {
            handler = (target, out) -> {
                out.write(head.getBytes(UTF_8));
                for (int i = 0; i < 1_000_000; i++) {
                    out.write(new byte[8192]);
                }
            };
            assertThat(check.passes()).isEqualTo(head.endsWith("\n"));
        }
        assertThat(log).singleElement().asString().endsWith("the headers of its answer do not end");
    }

    @Test
    void aSilentServerFailsInTime() throws IOException {
        ServerSocket silent = new ServerSocket(0, 50, Names.loopback("127.0.0.1"));
        listeners.add(silent);
        CheckUrl url = CheckUrl.parse("http://127.0.0.1:" + silent.getLocalPort(), "");
        assertThat(HealthCheck.ofUrl(url, DEFAULT_TLS, Duration.ofMillis(1200), log::add)
                        .passes())
                .isFalse();
        assertThat(log).singleElement().asString().endsWith("no answer within 190ms");
    }

    @Test
    void everyAddressOfANameIsTriedAndTheNameIsTheHost() throws IOException {
        int port = serve(ServerSocketFactory.getDefault(), "127.0.0.3");
        String name = Names.create("my_web", "127.0.0.2", "127.0.0.3");
        assertThat(check("http://" + name + ":" + port).passes()).isTrue();
        assertThat(requests.getFirst()).contains("Host: " + name + ":" + port);
        assertThat(HealthCheck.ofPort(Endpoint.of(name, port), TTL, log::add).passes())
                .isTrue();

        for (String host : List.of(Names.create("down", "127.0.0.4", "127.0.0.2"), "127.0.0.2", Names.create("none"))) {
            assertThat(HealthCheck.ofPort(Endpoint.of(host, port), TTL, log::add)
                            .passes())
                    .isFalse();
        }
        assertThat(log)
                .map(line -> line.replaceFirst(".* fails: ", "").replaceFirst("none\\S+", "none"))
                .containsExactly(
                        "connection refused at 127.0.0.2, connection refused at 127.0.0.4",
                        "connection refused",
                        "the name none does not resolve");
    }

    @Test
    void aCertificateMustBeTrustedAndForThatHostUnlessAnyWillDo() throws IOException {
        try (Certificates authority = new Certificates()) {
            String name = Names.create("my_web", "127.0.0.1");
            Certificates.Issued issued = authority.issue(name);
            Tls server = Tls.fromFiles(null, issued.cert(), issued.key());
            int port = serve(server.context().getServerSocketFactory(), "127.0.0.1");
            String byName = "https://" + name + ":" + port;
            String byAddress = "https://127.0.0.1:" + port;
            Tls trusting = Tls.fromFiles(authority.ca(), null, null);

            assertThat(check(byName, trusting).passes()).isTrue();
            assertThat(check(byName, Tls.fromFiles(issued.cert(), null, null)).passes())
                    .isTrue();
            assertThat(check(byAddress, new Tls(null, new AnyCertificate())).passes())
                    .isTrue();
            assertThat(check(byAddress, trusting).passes()).isFalse();
            assertThat(check(byName).passes()).isFalse();
            assertThat(log).hasSize(2).allMatch(line -> line.contains("not trusted") && line.contains("--check-ca"));
        }
    }

    @Test
    void reasonsThatAlternateFillABoundedLogAndTheLastIsToldInTheEnd() {
        AtomicLong nanos = new AtomicLong();
        ReasonLog reasons = new ReasonLog(log::add, nanos::get);
        for (int i = 0; i < 100; i++) {
            reasons.failed("reason " + i % 2);
        }
        reasons.failed("last");
        assertThat(log).hasSize(ReasonLog.LINES_PER_WINDOW);
        nanos.addAndGet(ReasonLog.WINDOW.toNanos());
        reasons.failed("last");
        assertThat(log).endsWith("last");
    }
}
