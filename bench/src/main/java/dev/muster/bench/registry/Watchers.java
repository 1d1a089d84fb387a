package dev.muster.bench.registry;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/** Many connections on one thread, each of which waits for some text. */
final class Watchers implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Selector selector = Selector.open();
    private final List<SocketChannel> channels = new ArrayList<>();
    private final ByteBuffer buffer = ByteBuffer.allocate(1 << 16);

    Watchers(List<Integer> ports) throws IOException {
        this(ports, 1000);
    }

    /** They go to the ports in turn. */
    Watchers(List<Integer> ports, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            SocketChannel channel = SocketChannel.open(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), ports.get(i % ports.size())));
            channels.add(channel);
            channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, i);
        }
    }

    void sendEach(byte[] request) throws IOException {
        sendEach(i -> request);
    }

    void sendEach(IntFunction<byte[]> requests) throws IOException {
        for (int i = 0; i < channels.size(); i++) {
            byte[] request = requests.apply(i);
            if (channels.get(i).write(ByteBuffer.wrap(request)) < request.length) {
                throw new IOException("the server reads no requests");
            }
        }
    }

    /** The {@link System#nanoTime} at which each had read it. */
    long[] await(String text) throws IOException {
        long[] seenAt = new long[channels.size()];
        String[] tails = new String[channels.size()];
        Arrays.fill(tails, "");
        Deadline deadline = Deadline.after(PATIENCE);
        for (int waiting = channels.size(); waiting > 0; selector.selectedKeys().clear()) {
            selector.select(1000);
            for (SelectionKey key : selector.selectedKeys()) {
                int i = (int) key.attachment();
                String seen = tails[i] + read(channels.get(i));
                tails[i] = seen.substring(Math.max(0, seen.length() - text.length()));
                if (seenAt[i] == 0 && seen.contains(text)) {
                    seenAt[i] = System.nanoTime();
                    waiting--;
                }
            }
            if (deadline.hasPassed()) {
                throw new IOException(waiting + " watchers never saw " + text);
            }
        }
        return seenAt;
    }

    private String read(SocketChannel channel) throws IOException {
        int count = channel.read(buffer.clear());
        if (count < 0) {
            throw new EOFException("the server ended a watch");
        }
        return new String(buffer.array(), 0, count, ISO_8859_1);
    }

    @Override
    public void close() throws IOException {
        for (SocketChannel channel : channels) {
            channel.close();
        }
        selector.close();
    }
}
