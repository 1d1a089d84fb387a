package dev.muster.node.runtime.internal.socket;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.transport.Dialler;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.runtime.internal.transport.PeerAddresses;
import dev.muster.node.spi.StreamTransport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A TCP connection for each stream, on virtual threads. The producer sends the anchor and the session, each a big-endian
 * u64, and then each stream frame as the payload of a message with no header. Nothing comes back.
 */
public final class TcpStreams implements StreamTransport {
    private static final Logger LOG = LoggerFactory.getLogger(TcpStreams.class);

    private static final Duration OPENING_TIMEOUT = Duration.ofSeconds(20);
    private static final Duration ACCEPT_PAUSE = Duration.ofMillis(100);
    private static final int MAX_OPENING = 1024;

    private final TcpSockets kind;
    private final Dialler dialler = new Dialler();

    /** The connections that have yet to name their stream. When it is full, the oldest makes way. */
    private final BlockingQueue<Socket> unnamed = new ArrayBlockingQueue<>(MAX_OPENING);

    private volatile @Nullable Listening listening;

    private record Listening(ServerSocket socket, Thread thread) {}

    public TcpStreams(TcpSockets kind) {
        this.kind = kind;
    }

    @Override
    public String key() {
        return "tcp-stream";
    }

    @Override
    public byte[] start(Acceptor acceptor) throws IOException {
        if (listening != null) {
            throw new IllegalStateException("a transport serves one node");
        }
        ServerSocket socket = new ServerSocket();
        try {
            socket.bind(kind.listener().bind(), MAX_OPENING);
        } catch (IOException e) {
            socket.close();
            throw kind.listener().cannotListen(e);
        }
        listening = new Listening(
                socket,
                Thread.ofVirtual()
                        .name("muster-stream-listener")
                        .start(() -> IoThread.keepRunning(() -> listen(socket, acceptor))));
        return kind.entry(socket.getLocalSocketAddress());
    }

    private void listen(ServerSocket listener, Acceptor acceptor) {
        try {
            while (!listener.isClosed()) {

                try {
                    Socket socket = listener.accept();
                    while (!unnamed.offer(socket)) {
                        Optional.ofNullable(unnamed.poll()).ifPresent(StreamSocket::closeQuietly);
                    }
                    Thread.ofVirtual().name("muster-stream-reader").start(() -> serve(socket, acceptor));
                } catch (IOException e) {
                    LOG.debug("Could not accept a stream", e);

                    Thread.sleep(ACCEPT_PAUSE);
                }
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    private void serve(Socket socket, Acceptor acceptor) {
        try (socket) {
            StreamSocket connection;
            ByteBuffer name;
            try {
                connection = new StreamSocket(socket, kind.secure(socket, null));
                name = Tasks.callWithin(OPENING_TIMEOUT, connection::readName);
            } finally {
                unnamed.remove(socket);
            }
            acceptor.accept(name.getLong(), name.getLong(), connection);
        } catch (IOException | ExecutionException | TimeoutException | InterruptedException e) {
            LOG.debug("A connection named no stream", e);
        }
    }

    @Override
    public Writer connect(byte[] entry, long anchor, long session) throws IOException {
        return dialler.dial(
                PeerAddresses.resolve(key(), entry), (remote, timeout) -> connect(remote, timeout, anchor, session));
    }

    private Writer connect(InetSocketAddress remote, Duration timeout, long anchor, long session) throws IOException {
        int millis = (int) Deadline.shorter(timeout, Outboxes.CONNECT_TIMEOUT).toMillis();
        Socket socket = new Socket(Proxy.NO_PROXY);
        try {
            socket.connect(remote, millis);
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(millis);
            StreamSocket connection = new StreamSocket(socket, kind.secure(socket, remote));
            socket.setSoTimeout((int) Outboxes.CONNECT_TIMEOUT.toMillis());
            connection.writeName(anchor, session);
            return connection;
        } catch (IOException | RuntimeException e) {
            socket.close();
            throw e instanceof IOException io ? io : new IOException(Text.describe(e), e);
        }
    }

    @Override
    public void shutdown() throws InterruptedException {
        Listening now = listening;
        if (now != null) {
            StreamSocket.closeQuietly(now.socket());
            now.thread().interrupt();
            now.thread().join(Outboxes.CONNECT_TIMEOUT);
            unnamed.forEach(StreamSocket::closeQuietly);
        }
    }
}
