package dev.muster.tests.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.hub.server.spi.Continuity;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What load balancers, kubelets and proxies that speak HTTP/1.0 send. */
class ProbesTest extends HubFixture {
    private static String wholeAnswer(Port port, String request) throws IOException {
        try (Socket socket = port.open(request + "\r\n\r\n")) {
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    @Test
    void everyUsualProbeSucceedsAndNoneIsLogged() throws IOException {
        start();
        Supplier<String> log = captureLog();

        for (Port port : List.of(open, control)) {
            for (String sent : List.of("", "GET /v1/ready HTTP/1.1\r\nHost: localhost\r\n\r\n", "GET /v1")) {
                port.open(sent).close();
                try (Socket reset = port.open(sent)) {
                    reset.setSoLinger(true, 0);
                }
            }
            for (String method : List.of("GET", "HEAD", "OPTIONS")) {
                for (String path : List.of("/", "/v1/health", "/v1/ready", "/v1/ready?from=balancer")) {
                    for (String rest : List.of("HTTP/1.0", "HTTP/1.1\r\nHost: 192.0.2.1:1337\r\nConnection: close")) {
                        assertThat(wholeAnswer(port, method + " " + path + " " + rest))
                                .as("%s %s %s", method, path, rest)
                                .matches("(?s)HTTP/1.[01] 200 .*cache-control: no-store.*");
                    }
                }
            }
            assertThat(wholeAnswer(port, "OPTIONS * HTTP/1.0")).contains(" 200 ");
        }

        hub.close();
        assertThat(log.get()).isEmpty();
    }

    @Test
    @Tag("one-store")
    void optionsOfTheRootTellsWhetherTheHubIsReady() throws IOException {
        start();
        store.setContinuity(Continuity.DEGRADED);

        assertThat(wholeAnswer(open, "OPTIONS / HTTP/1.0")).contains(" 503 ");
        assertThat(wholeAnswer(open, "OPTIONS /v1/health HTTP/1.0")).contains(" 200 ");
        assertThat(wholeAnswer(open, "OPTIONS /v1/services HTTP/1.0")).contains(" 405 ");
    }

    @Test
    @Tag("one-store")
    void aWatchInHttp10EndsWithItsConnectionEvenIfItAskedToKeepThat() throws IOException {
        start();
        Socket socket = closing(open.open("GET /v1/services/s/watch HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"));
        assertThat(socket.getInputStream().read()).isEqualTo('H');
        socket.setSoTimeout(10_000);

        store.setContinuity(Continuity.DEGRADED);

        assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                .contains("x-accel-buffering: no", "\r\n\r\nevent: initial", "event: disconnected");
    }
}
