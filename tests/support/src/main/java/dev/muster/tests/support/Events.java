package dev.muster.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

/** An event stream, read byte for byte from its socket and only when a test asks. */
public final class Events implements AutoCloseable {
    private final Socket socket;
    private final InputStream in;
    private final String head;
    private int leftInChunk;
    private long bytesRead;

    Events(Socket socket) throws IOException {
        this.socket = socket;
        this.in = new BufferedInputStream(socket.getInputStream());
        StringBuilder lines = new StringBuilder();
        for (String line = line(); !line.isEmpty(); line = line()) {
            lines.append(line.toLowerCase(Locale.ROOT)).append('\n');
        }
        head = lines.toString();
    }

    /** The status line and headers, in lower case. */
    public String head() {
        return head;
    }

    public long bytesRead() {
        return bytesRead;
    }

    /** The next frame with its blank line, or null if the stream ends cleanly first. */
    public String frameOrKeepAlive() throws IOException {
        ByteArrayOutputStream frame = new ByteArrayOutputStream();
        for (int last = 0, next = read(); next >= 0; last = next, next = read()) {
            frame.write(next);
            if (last == '\n' && next == '\n') {
                return frame.toString(UTF_8);
            }
        }
        assertThat(frame.size()).as("bytes of an unfinished frame").isZero();
        return null;
    }

    /** The first bytes of the next frame, which leaves the rest unread. */
    public String frameStart(int length) throws IOException {
        StringBuilder start = new StringBuilder();
        while (start.length() < length) {
            start.append((char) read());
            if (start.toString().equals(":\n\n")) {
                start.setLength(0);
            }
        }
        return start.toString();
    }

    /** As {@link #frameOrKeepAlive}, passing over keep-alives. */
    public String frame() throws IOException {
        String frame;
        do {
            frame = frameOrKeepAlive();
        } while (":\n\n".equals(frame));
        return frame;
    }

    /** The data of the next frame that is no keep-alive, which must be of this event. */
    public JsonNode next(String event) throws IOException {
        String frame = frame();
        String start = "event: " + event + "\ndata: ";
        assertThat(frame).startsWith(start);
        return Answer.parse(frame.substring(start.length()));
    }

    private int read() throws IOException {
        if (leftInChunk == 0) {
            String size = line();
            leftInChunk = Integer.parseInt(size.isEmpty() ? line() : size, 16);
            if (leftInChunk == 0) {
                return -1;
            }
        }
        leftInChunk--;
        bytesRead++;
        return in.read();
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
