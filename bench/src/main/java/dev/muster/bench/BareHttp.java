package dev.muster.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.stream.Stream;

/** One kept-alive HTTP connection on loopback that costs its process little, as a load generator's does. */
public final class BareHttp implements AutoCloseable {
    private final Socket socket;
    private final InputStream in;
    private final byte[] buffer = new byte[8192];
    private int position;
    private int limit;
    private String index = "";

    public BareHttp(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(60_000);
        in = socket.getInputStream();
    }

    /** Each header is a whole line, with no ending. The body is ASCII JSON. */
    public static byte[] request(String method, String path, String json, String... headers) {
        StringBuilder text =
                new StringBuilder(method + " " + path + " HTTP/1.1\r\nHost: 127.0.0.1\r\nAccept: application/json\r\n");
        Stream.of(headers).forEach(header -> text.append(header).append("\r\n"));
        if (!method.equals("GET")) {
            text.append("Content-Type: application/json\r\nContent-Length: ")
                    .append(json.length())
                    .append("\r\n");
        }
        return text.append("\r\n").append(json).toString().getBytes(UTF_8);
    }

    public String get(String path) throws IOException {
        return exchange(request("GET", path, ""));
    }

    public String exchange(byte[] request) throws IOException {
        send(request);
        return receive();
    }

    public void send(byte[] request) throws IOException {
        socket.getOutputStream().write(request);
    }

    /** The next answer's body. Throws unless it is a success. */
    public String receive() throws IOException {
        String status = line();
        int length = 0;
        for (String header = line(); !header.isEmpty(); header = line()) {
            if (isNamed(header, "content-length: ")) {
                length = Integer.parseInt(value(header));
            } else if (isNamed(header, "transfer-encoding: chunked")) {
                length = -1;
            } else if (isNamed(header, "x-consul-index: ")) {
                index = value(header);
            }
        }
        String body = length < 0 ? chunks() : text(length);
        if (!status.startsWith("HTTP/1.1 20")) {
            throw new IOException(status + " " + body);
        }
        return body;
    }

    /** Of the latest answer that had one. */
    public String consulIndex() {
        return index;
    }

    private static boolean isNamed(String header, String start) {
        return header.regionMatches(true, 0, start, 0, start.length());
    }

    private static String value(String header) {
        return header.substring(header.indexOf(' ') + 1);
    }

    private String chunks() throws IOException {
        StringBuilder body = new StringBuilder();
        int length;
        do {
            length = Integer.parseInt(line(), 16);
            body.append(text(length));
            line();
        } while (length > 0);
        return body.toString();
    }

    private String line() throws IOException {
        StringBuilder line = new StringBuilder();
        for (byte next = read(); next != '\n'; next = read()) {
            line.append((char) next);
        }
        return line.substring(0, line.length() - 1);
    }

    private String text(int length) throws IOException {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = read();
        }
        return new String(bytes, UTF_8);
    }

    private byte read() throws IOException {
        if (position == limit) {
            position = 0;
            limit = in.read(buffer);
            if (limit < 0) {
                throw new EOFException("the server closed the connection");
            }
        }
        return buffer[position++];
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
