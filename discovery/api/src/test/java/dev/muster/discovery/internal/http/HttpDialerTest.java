package dev.muster.discovery.internal.http;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.ServerAddress;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(20)
class HttpDialerTest {
    private static final String HEAD = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n";

    private final ServerSocket server = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
    private final Set<Thread> threadsBefore = Thread.getAllStackTraces().keySet();
    private final HttpDialer dialer = HttpDialer.of(null, null, Duration.ofSeconds(10));

    /** A request, and the server's end of its connection. */
    private record Call(Future<HttpResponse<InputStream>> response, Socket socket) {
        void answer(String text) throws IOException {
            socket.getOutputStream().write(text.getBytes(US_ASCII));
        }

        byte[] body() throws Exception {
            return response.get().body().readAllBytes();
        }

        void awaitHangUp() throws IOException {
            try (socket) {
                assertThat(socket.getInputStream().read()).isEqualTo(-1);
            }
        }
    }

    HttpDialerTest() throws IOException {}

    @AfterEach
    void close() throws IOException {
        dialer.close();
        server.close();
    }

    private Call call() throws IOException {
        ServerAddress to =
                ServerAddress.byName(Endpoint.of(server.getInetAddress().getHostAddress(), server.getLocalPort()));
        FutureTask<HttpResponse<InputStream>> response = new FutureTask<>(
                () -> dialer.send(to, "/", HttpRequest.newBuilder(), HttpResponse.BodyHandlers.ofInputStream()));
        Tasks.start("test", response);
        Socket socket = server.accept();
        socket.setSoTimeout(10_000);
        for (String request = ""; !request.endsWith("\r\n\r\n"); ) {
            request += (char) socket.getInputStream().read();
        }
        return new Call(response, socket);
    }

    @Test
    void closingEndsEveryRequestStreamConnectionAndThread() throws Exception {
        Call unanswered = call();
        Call streaming = call();
        Call idle = call();
        streaming.answer(HEAD);
        streaming.response().get();
        idle.answer(HEAD + "ok");
        idle.body();
        Set<Thread> own = new HashSet<>(Thread.getAllStackTraces().keySet());
        own.removeIf(
                thread -> threadsBefore.contains(thread) || !thread.getName().startsWith("HttpClient"));

        dialer.close();

        assertThatThrownBy(unanswered::body).hasCauseInstanceOf(IOException.class);
        assertThatThrownBy(streaming::body).isInstanceOf(IOException.class);
        unanswered.awaitHangUp();
        streaming.awaitHangUp();
        idle.awaitHangUp();
        assertThat(own).hasSize(1);
        own.iterator().next().join();
    }

    @Test
    void newConnectionsLetARequestFinishAndThenDropTheOld() throws Exception {
        Call running = call();
        Call idle = call();
        idle.answer(HEAD + "ok");
        idle.body();

        dialer.useNewConnections();

        Call next = call();
        running.answer(HEAD + "ok");
        assertThat(running.body()).hasSize(2);
        idle.awaitHangUp();
        running.awaitHangUp();
        next.answer(HEAD + "ok");
        assertThat(next.body()).hasSize(2);
    }

    @Test
    void anInterruptedRequestGivesUpItsConnection() throws Exception {
        Call call = call();
        call.response().cancel(true);
        call.awaitHangUp();
    }
}
