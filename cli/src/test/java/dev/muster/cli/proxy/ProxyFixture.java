package dev.muster.cli.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MemoryRegistry;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.security.Tls;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;

/** A proxy on a memory registry, with clients and providers that are bare sockets. */
abstract class ProxyFixture {
    static final Duration LONG = Duration.ofSeconds(30);
    static final String GET = "GET / HTTP/1.1\nHost: h\n\n";
    static final String OK = "HTTP/1.1 200 OK\nContent-Length: 2\n\nok";

    final MemoryRegistry registry = MemoryRegistry.withoutExpiry();
    final View view = View.follow(registry, "s");
    final Deque<AutoCloseable> opened = new ArrayDeque<>(List.of(view, registry));
    Duration idleTimeout = Duration.ofMinutes(1);
    int maxConnections = 100;
    UpstreamTls tls = new UpstreamTls(Tls.fromFiles(null, null, null).context(), false, null);
    ProxyServer proxy;

    /** A line feed in what is sent or expected stands for CR LF. */
    record Wire(Socket socket) implements AutoCloseable {
        Wire send(String text) throws IOException {
            socket.getOutputStream().write(text.replace("\n", "\r\n").getBytes(ISO_8859_1));
            return this;
        }

        Wire expect(String text) throws IOException {
            String wanted = text.replace("\n", "\r\n");
            assertThat(new String(socket.getInputStream().readNBytes(wanted.length()), ISO_8859_1))
                    .isEqualToIgnoringCase(wanted);
            return this;
        }

        String head() throws IOException {
            StringBuilder head = new StringBuilder();
            while (head.indexOf("\r\n\r\n") < 0) {
                int next = socket.getInputStream().read();
                assertThat(next).as("after %s", head).isNotNegative();
                head.append((char) next);
            }
            return head.toString().replace("\r", "");
        }

        /** A whole response of the proxy's own. */
        String error() throws IOException {
            String head = head();
            int length = Integer.parseInt(head.replaceFirst("(?is).*content-length: ([0-9]+).*", "$1"));
            return head + new String(socket.getInputStream().readNBytes(length), UTF_8);
        }

        String rest() throws IOException {
            return new String(socket.getInputStream().readAllBytes(), ISO_8859_1).replace("\r", "");
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }

    final class Provider {
        final ServerSocket listener;
        final Lease lease;

        Provider() throws IOException {
            this(new ServerSocket(0, 50, InetAddress.getLoopbackAddress()), endpoint -> endpoint);
        }

        Provider(ServerSocket listener, UnaryOperator<Endpoint> details) throws IOException {
            this.listener = keep(listener);
            listener.setSoTimeout((int) LONG.toMillis());
            lease = list(details.apply(Endpoint.of("127.0.0.1", listener.getLocalPort())));
        }

        Wire accept() throws IOException {
            return wire(listener.accept());
        }

        Withdrawal.Outcome withdraw(Duration timeout) {
            return registry.withdraw(lease, timeout).outcome();
        }
    }

    Lease list(Endpoint endpoint) {
        Lease lease = registry.register("s", endpoint, Duration.ofHours(1));
        await().pollInterval(Duration.ofMillis(1)).until(() -> view.endpoints().contains(endpoint));
        return lease;
    }

    void start(boolean tcp) throws IOException, InterruptedException {
        InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        proxy = keep(new ProxyServer(
                view.awaitLoaded(LONG).all(),
                new ProxySettings(any, tcp, tcp ? null : "user", tls, LONG, idleTimeout, maxConnections)));
        proxy.accept();
    }

    Wire client() throws IOException, InterruptedException {
        if (proxy == null) {
            start(false);
        }
        return wire(new Socket(proxy.address().getAddress(), proxy.address().getPort()));
    }

    private Wire wire(Socket socket) throws IOException {
        socket.setSoTimeout((int) LONG.toMillis());
        return keep(new Wire(socket));
    }

    <T extends AutoCloseable> T keep(T resource) {
        opened.push(resource);
        return resource;
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable resource : opened) {
            resource.close();
        }
    }
}
