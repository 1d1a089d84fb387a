package dev.muster.node.zmq.internal;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.zeromq.ZMQ;

/** The listening socket. Pausing a Muster peer holds back its receipts; pausing any other stops the whole socket. */
final class Router implements SocketLoop.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(Router.class);
    private static final int MAX_UNREAD_REFUSALS = 131_072;

    private final SocketLoop loop;
    private final ZMQ.Socket socket;
    private final Transport.Receiver receiver;
    private final Map<ByteBuffer, Peer> peers = new HashMap<>();
    private final Set<Peer> owedReceipts = new LinkedHashSet<>();
    private final AtomicInteger stops = new AtomicInteger();
    private boolean closed;

    private final class Peer implements Transport.Source {
        private final byte[] identity;
        private final AtomicInteger pauses;
        private long frames;
        private volatile boolean open = true;

        Peer(byte[] identity) {
            this.identity = identity;
            this.pauses = takesReceipts() ? new AtomicInteger() : stops;
        }

        boolean takesReceipts() {
            return identity.length == Multipart.MUSTER_IDENTITY_BYTES;
        }

        @Override
        public void refuse(Frame echo) {
            loop.offer(() -> {
                if (address(this)) {
                    Multipart.send(socket, echo);
                }
            });
        }

        @Override
        public void pause() {
            pauses.incrementAndGet();
        }

        @Override
        public void resume() {
            if (pauses.decrementAndGet() == 0) {
                loop.offer(() -> {
                    owedReceipts.add(this);
                    loop.pollSoon(Router.this);
                });
            }
        }

        @Override
        public boolean isOpen() {
            return open;
        }

        @Override
        public String toString() {
            return "the ZeroMQ peer " + HexFormat.of().formatHex(identity);
        }
    }

    Router(SocketLoop loop, ZMQ.Socket socket, Transport.Receiver receiver) {
        this.loop = loop;
        this.socket = socket;
        this.receiver = receiver;
    }

    /** Returns the port. */
    int bind(InetSocketAddress address) throws IOException {
        socket.setSndHWM(MAX_UNREAD_REFUSALS);
        socket.setHelloMsg(Multipart.GREETING);
        socket.base().setSocketOpt(zmq.ZMQ.ZMQ_DISCONNECT_MSG, Multipart.DISCONNECTED);
        socket.setIPv6(address.getAddress() instanceof Inet6Address);
        String host = address.getAddress().getHostAddress();
        socket.bind("tcp://" + Hosts.address(host, address.getPort()).replaceFirst(":0$", ":*"));
        loop.add(this, socket);
        String bound = socket.getLastEndpoint();
        return Integer.parseInt(bound.substring(bound.lastIndexOf(':') + 1));
    }

    /** Begins a message to a peer. */
    private boolean address(Peer peer) {
        loop.pollSoon(this);
        return !closed && peer.open && socket.send(peer.identity, ZMQ.SNDMORE | ZMQ.DONTWAIT);
    }

    @Override
    public void poll() {
        socket.getEvents();
        int left = Multipart.PER_TURN;
        for (; left > 0 && stops.get() <= 0; left--) {
            List<byte[]> parts = Multipart.receive(socket);
            if (parts.isEmpty()) {
                break;
            }
            received(parts.getFirst(), parts.subList(1, parts.size()));
        }
        if (left == 0) {
            loop.pollSoon(this);
        }
        for (Peer peer : owedReceipts) {
            if (peer.takesReceipts() && peer.pauses.get() <= 0 && address(peer)) {
                socket.send(Multipart.receipt(peer.frames), ZMQ.DONTWAIT);
            }
        }
        owedReceipts.clear();
    }

    private void received(byte[] identity, List<byte[]> parts) {
        Frame frame = Multipart.frame(parts);
        if (frame != null) {
            Peer peer = peers.computeIfAbsent(ByteBuffer.wrap(identity), key -> new Peer(identity));
            peer.frames++;
            owedReceipts.add(peer);
            receiver.received(frame, peer);
        } else if (parts.size() == 1 && Arrays.equals(parts.getFirst(), Multipart.DISCONNECTED)) {
            Optional.ofNullable(peers.remove(ByteBuffer.wrap(identity))).ifPresent(peer -> peer.open = false);
        } else {
            LOG.debug("Dropped a message of {} parts that is no frame", parts.size());
        }
    }

    void close() {
        closed = true;
        peers.values().forEach(peer -> peer.open = false);
        loop.remove(this);
        socket.close();
    }
}
