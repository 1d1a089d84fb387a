package dev.muster.tests.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.node.runtime.Node;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node's listeners behind a TCP proxy, under the checks that load balancers and orchestrators make. */
@Tag("long")
class HealthProbesTest extends ListenersFixture {
    private static final int ROUNDS = 10;
    private static final List<String> REQUESTS = List.of(
            "",
            "GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: kube-probe/1.33\r\nAccept: */*\r\nConnection: close\r\n\r\n",
            "OPTIONS / HTTP/1.0\r\n\r\n",
            "PING\r\n");

    /** gRPC does not log through SLF4J. */
    private List<String> captureLibraryLog() {
        List<String> lines = new CopyOnWriteArrayList<>();
        Handler handler = new Handler() {
            @Override
            public void publish(LogRecord line) {
                lines.add(line.getMessage() + " " + line.getThrown());
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
        Logger root = Logger.getLogger("");
        root.addHandler(handler);
        closing(() -> root.removeHandler(handler));
        return lines;
    }

    private static void probe(int port, String request) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoTimeout((int) PATIENCE.toMillis());
            socket.getOutputStream().write(request.getBytes(UTF_8));
            socket.shutdownOutput();
            socket.getInputStream().readAllBytes();
        } catch (SocketException reset) {
            assertThat(reset).hasMessageContaining("reset");
        }
    }

    private static void connectAndReset(int port) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoLinger(true, 0);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"tcp", "tls", "grpc", "zmq", "tcp-stream", "tls-stream", "grpc-stream"})
    void probesAreLoggedOnceAtMostAndDisturbNothing(String kind) throws Exception {
        Listeners listeners = listeners(kind, "127.0.0.1");
        int port = Ports.free();
        FaultProxy proxy = closing(new FaultProxy(port));
        Node server = closing(listeners.start("127.0.0.1", port, "127.0.0.1:" + proxy.port()));
        Node caller = closing(listeners.start());
        assertThat(listeners.carry(caller, server, "before")).isEqualTo("before");

        Supplier<String> log = captureLog();
        List<String> libraryLog = captureLibraryLog();
        for (int round = 0; round < ROUNDS; round++) {
            connectAndReset(port);
            for (String request : REQUESTS) {
                probe(port, request);
            }
        }
        assertThat(listeners.carry(caller, server, "after")).isEqualTo("after");
        assertThat(listeners.carry(closing(listeners.start()), server, "anew")).isEqualTo("anew");
        assertThat(log.get().lines()).hasSizeLessThan(REQUESTS.size()).allMatch(line -> line.contains("Closed the"));
        assertThat(libraryLog).isEmpty();
    }
}
