package dev.muster.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.http.HttpHeaders;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One HTTP connection, on which a test decides when each byte is sent and when each answer is read. */
public final class Line implements AutoCloseable {
    private final Socket socket;
    private final InputStream in;

    public Line(Port port) throws IOException {
        this(port.open(""));
    }

    public Line(Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        in = new BufferedInputStream(socket.getInputStream(), 1024);
    }

    public static String get(String path) {
        return "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
    }

    /** The body is ASCII, in which single quotes stand for double. */
    public static String post(String path, String json) {
        return postHead(path, json.length()) + json.replace('\'', '"');
    }

    public static String postHead(String path, int length) {
        return "POST " + path + " HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
                + length + "\r\n\r\n";
    }

    public Line send(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(UTF_8));
        return this;
    }

    /** The next answer; of an event stream, only the head. */
    public Answer answer() throws IOException {
        int status = Integer.parseInt(line().split(" ", 3)[1]);
        Map<String, List<String>> fields = new HashMap<>();
        for (String line = line(); !line.isEmpty(); line = line()) {
            String[] field = line.split(":", 2);
            fields.put(field[0], List.of(field[1]));
        }
        HttpHeaders headers = HttpHeaders.of(fields, (name, value) -> true);
        int length = (int) headers.firstValueAsLong("content-length").orElse(0);
        byte[] body = in.readNBytes(length);
        if (body.length < length) {
            throw new EOFException();
        }
        return new Answer(status, headers, new String(body, UTF_8));
    }

    /** Waits for the next byte or the end, and says whether it was the end. */
    public boolean ends() throws IOException {
        return in.read() < 0;
    }

    private String line() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
