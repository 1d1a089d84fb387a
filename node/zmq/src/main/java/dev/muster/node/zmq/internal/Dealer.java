package dev.muster.node.zmq.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.node.runtime.internal.transport.Framing;
import dev.muster.node.runtime.internal.transport.Outbox;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.zeromq.ZMQ;
import org.zeromq.ZMonitor;

/**
 * One outbound connection, never redialled once it was open. A frame is written when its receipt has come. To a peer that does not greet, and
 * so sends none, it is written once ZeroMQ has taken it.
 */
final class Dealer implements SocketLoop.Owner, Outbox.Sink {
    private static final Duration GREETING_WAIT = Duration.ofSeconds(1);
    /** JeroMQ now and then forgets a socket that has just connected, so a slow dial begins again, with twice the time. */
    private static final Duration FIRST_PATIENCE = Duration.ofMillis(100);

    private static final int WINDOW_BYTES = 1 << 20;
    private static final int EVENTS = ZMQ.EVENT_HANDSHAKE_PROTOCOL | ZMQ.EVENT_DISCONNECTED | ZMQ.EVENT_CONNECT_RETRIED;

    private final SocketLoop loop;
    private final Supplier<ZMQ.Socket> sockets;
    private final Outbox outbox;
    private final InetSocketAddress remote;
    private final Transport.Receiver receiver;
    private final Transport.Source source = new Outboxes.ReturnPath();
    private final Deque<Transport.Outgoing> unsent = new ArrayDeque<>();
    private final Deque<Transport.Outgoing> unconfirmed = new ArrayDeque<>();
    private ZMQ.Socket socket;
    private Duration patience = FIRST_PATIENCE;
    private Deadline attemptEnds = Deadline.after(patience);
    private Stage stage = Stage.DIALLING;
    private Deadline stageEnds = Deadline.after(Outboxes.CONNECT_TIMEOUT);
    private long confirmed;
    private long heldBytes;
    private boolean finishing;

    private enum Stage {
        DIALLING,
        AWAITING_GREETING,
        WITH_RECEIPTS,
        WITHOUT_RECEIPTS,
        CLOSED
    }

    Dealer(
            SocketLoop loop,
            Supplier<ZMQ.Socket> sockets,
            Outbox outbox,
            InetSocketAddress remote,
            Transport.Receiver receiver) {
        this.loop = loop;
        this.sockets = sockets;
        this.socket = sockets.get();
        this.outbox = outbox;
        this.remote = remote;
        this.receiver = receiver;
    }

    void begin() {
        if (outbox.dialling(this)) {
            dial();
        }
    }

    private void dial() {
        ZMQ.Socket attempt = socket;
        UUID random = UUID.randomUUID();
        attempt.setIdentity(ByteBuffer.allocate(Multipart.MUSTER_IDENTITY_BYTES)
                .put((byte) 'M')
                .putLong(random.getMostSignificantBits())
                .putLong(random.getLeastSignificantBits())
                .array());
        attempt.setIPv6(remote.getAddress() instanceof Inet6Address);
        // The first retry is announced at once, and ends this connection long before it would begin.
        attempt.setReconnectIVL((int) Duration.ofHours(1).toMillis());
        attempt.setEventHook(event -> loop.offer(() -> heard(attempt, event.getEvent())), EVENTS);
        attemptEnds = Deadline.after(patience);
        try {
            loop.add(this, attempt);
            attempt.connect("tcp://" + Hosts.address(remote.getAddress().getHostAddress(), remote.getPort()));
        } catch (IOException | RuntimeException e) {
            outbox.dialFailed(this, e);
        }
    }

    private void redial() {
        ZMQ.Socket next = sockets.get();
        loop.remove(this);
        socket.setLinger(0);
        socket.close();
        socket = next;
        patience = patience.multipliedBy(2);
        dial();
    }

    private void heard(ZMQ.Socket attempt, ZMonitor.Event event) {
        if (!attempt.equals(socket)) {
            return;
        }
        if (event == ZMonitor.Event.HANDSHAKE_PROTOCOL) {
            opened();
        } else {
            lost();
        }
    }

    private void opened() {
        if (stage == Stage.DIALLING) {
            stage = Stage.AWAITING_GREETING;
            stageEnds = Deadline.after(GREETING_WAIT);
            outbox.connected();
        }
    }

    private void lost() {
        if (stage != Stage.CLOSED) {
            boolean wasOpen = stage != Stage.DIALLING;
            read(Integer.MAX_VALUE);
            if (wasOpen) {
                outbox.end(new IOException("the connection to it was lost"));
            } else {
                outbox.dialFailed(this, new IOException("no ZeroMQ socket answers there"));
            }
        }
    }

    @Override
    public void poll() {
        read(Multipart.PER_TURN);
        if (stage == Stage.DIALLING && stageEnds.hasPassed()) {
            lost();
        } else if (stage == Stage.DIALLING && attemptEnds.hasPassed()) {
            redial();
        } else if (stage == Stage.AWAITING_GREETING && stageEnds.hasPassed()) {
            stage = Stage.WITHOUT_RECEIPTS;
        }
        if (stage != Stage.CLOSED) {
            flush();
        }
    }

    private void read(int limit) {
        socket.getEvents();
        for (int left = limit; left > 0; left--) {
            List<byte[]> parts = Multipart.receive(socket);
            Frame frame = Multipart.frame(parts);
            if (parts.isEmpty()) {
                return;
            } else if (frame != null) {
                receiver.received(frame, source);
            } else if (parts.size() == 1 && parts.getFirst().length == Long.BYTES) {
                opened();
                stage = Stage.WITH_RECEIPTS;
                confirm(ByteBuffer.wrap(parts.getFirst()).getLong());
            }
        }
        loop.pollSoon(this);
    }

    private void confirm(long frames) {
        boolean wasFull = !isWritable();
        for (; confirmed < frames && !unconfirmed.isEmpty(); confirmed++) {
            Transport.Outgoing outgoing = unconfirmed.remove();
            heldBytes -= cost(outgoing);
            outgoing.written();
        }
        if (wasFull && isWritable()) {
            outbox.wake();
        }
    }

    private static long cost(Transport.Outgoing outgoing) {
        return Framing.PREAMBLE_BYTES + outgoing.frame().size();
    }

    private void flush() {
        while (!unsent.isEmpty() && Multipart.send(socket, unsent.element().frame())) {
            unconfirmed.add(unsent.remove());
            loop.pollSoon(this);
        }
        if (stage == Stage.WITHOUT_RECEIPTS) {
            confirm(Long.MAX_VALUE);
        }
        if (finishing && heldBytes == 0) {
            outbox.end(new IOException("this node has shut down"));
        }
    }

    @Override
    public boolean isWritable() {
        return heldBytes < WINDOW_BYTES;
    }

    @Override
    public void write(List<Transport.Outgoing> batch, int bytes) {
        heldBytes += bytes;
        unsent.addAll(batch);
        flush();
    }

    @Override
    public void finish() {
        finishing = true;
        flush();
    }

    @Override
    public void abort() {
        if (stage == Stage.DIALLING || stage == Stage.WITH_RECEIPTS) {
            socket.setLinger(0);
        }
        stage = Stage.CLOSED;
        loop.remove(this);
        socket.close();
        IOException cause = new IOException("the connection ended before the peer had the frame");
        List<Transport.Outgoing> held =
                Stream.concat(unconfirmed.stream(), unsent.stream()).toList();
        unconfirmed.clear();
        unsent.clear();
        held.forEach(outgoing -> outgoing.failed(cause));
    }
}
