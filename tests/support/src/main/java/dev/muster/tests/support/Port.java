package dev.muster.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One listener of a hub, spoken to in plain HTTP. In a body, single quotes stand for double. */
public record Port(int number) {
    public static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static final int FIRST_SOURCE_PORT = 2_000;
    private static final int SOURCE_PORTS = 18_000;
    private static final AtomicInteger SOURCE_PORTS_TAKEN = new AtomicInteger();

    public Answer get(String path, String... headers) {
        return send("GET", path, null, headers);
    }

    public Answer post(String path, String json, String... headers) {
        return send(
                "POST",
                path,
                json,
                Stream.concat(Stream.of("content-type", "application/json"), Stream.of(headers))
                        .toArray(String[]::new));
    }

    public Answer send(String method, String path, String body, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + number + path))
                .timeout(Duration.ofSeconds(60))
                .method(
                        method,
                        body == null
                                ? HttpRequest.BodyPublishers.noBody()
                                : HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')));
        for (int i = 0; i < headers.length; i += 2) {
            if (headers[i + 1] != null) {
                request.header(headers[i], headers[i + 1]);
            }
        }
        try {
            HttpResponse<String> response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
            return new Answer(response.statusCode(), response.headers(), response.body());
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(method + " " + path, e);
        }
    }

    /** An event stream for a reader that keeps up. The small buffer of {@link #events} would slow it to TCP's timers. */
    public Events quickEvents(String path) throws IOException {
        return new Events(open(new Socket(), Line.get(path)));
    }

    /** Connects and sends these bytes. The socket's small buffer makes a reader that stops felt soon. */
    public Socket open(String request) throws IOException {
        Socket socket = new Socket();
        socket.setReceiveBufferSize(4096);
        return open(socket, request);
    }

    /**
     * Connects from a loopback address such as 127.0.0.2, which the hub counts as another client. The socket leaves no
     * TIME_WAIT behind and takes none of the ephemeral ports, so that thousands of them disturb no other test.
     */
    public Socket openFrom(String address, String request) throws IOException {
        for (int tries = 1; ; tries++) {
            Socket socket = new Socket();
            try {
                socket.setSoLinger(true, 0);
                socket.bind(new InetSocketAddress(
                        address,
                        FIRST_SOURCE_PORT + Math.floorMod(SOURCE_PORTS_TAKEN.getAndIncrement(), SOURCE_PORTS)));
                return open(socket, request);
            } catch (IOException e) {
                socket.close();
                if (!(e instanceof BindException) || tries == SOURCE_PORTS) {
                    throw e;
                }
            }
        }
    }

    private Socket open(Socket socket, String request) throws IOException {
        socket.setSoTimeout(60_000);
        socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), number));
        socket.getOutputStream().write(request.getBytes(UTF_8));
        return socket;
    }

    public Events events(String path, String... headerLines) throws IOException {
        String headers = Stream.of(headerLines).map(line -> line + "\r\n").collect(Collectors.joining());
        return new Events(open("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n" + headers + "\r\n"));
    }
}
