package dev.muster.node.zmq.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.node.internal.ListenAddress;
import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.runtime.internal.transport.PeerAddresses;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.zeromq.SocketType;
import org.zeromq.ZMQ;

/** A ROUTER that listens, and a DEALER for each connection. */
public final class ZmqEndpoint implements Transport {
    private static final Logger LOG = LoggerFactory.getLogger(ZmqEndpoint.class);
    private static final String KEY = "zmq";
    private static final int MAX_SOCKETS = 16_384;
    private static final int HIGH_WATER_MESSAGES = 256;

    private final IpListener listener;
    private final Duration grace;
    private final Outboxes outboxes = new Outboxes();
    private volatile @Nullable Running running;

    private record Running(ZMQ.Context context, SocketLoop loop, Router router, Receiver receiver) {}

    public ZmqEndpoint(IpListener listener, Duration grace) {
        this.listener = listener;
        this.grace = grace;
    }

    @Override
    public String key() {
        return KEY;
    }

    private static ZMQ.Socket socket(ZMQ.Context context, SocketType type, Receiver receiver) {
        ZMQ.Socket socket = context.socket(type);
        socket.setLinger((int) Outboxes.CLOSE_TIMEOUT.toMillis());
        socket.setMaxMsgSize(receiver.maxFrameBytes());
        socket.setSndHWM(HIGH_WATER_MESSAGES);
        socket.setRcvHWM(HIGH_WATER_MESSAGES);
        socket.setTCPKeepAlive(1);
        return socket;
    }

    @Override
    public byte[] start(Receiver receiver) throws IOException {
        if (running != null) {
            throw new IllegalStateException("a transport serves one node");
        }
        SocketLoop loop = new SocketLoop();
        ZMQ.Context context = ZMQ.context(1);
        context.setMaxSockets(MAX_SOCKETS);
        Router router = new Router(loop, socket(context, SocketType.ROUTER, receiver), receiver);
        running = new Running(context, loop, router, receiver);
        FutureTask<Integer> binding = new FutureTask<>(() -> router.bind(listener.bind()));
        loop.execute(binding);
        try {
            ListenAddress chosen = listener.advertised(binding.get());
            return ("tcp://" + Hosts.address(chosen.ip(), chosen.port())).getBytes(UTF_8);
        } catch (ExecutionException e) {
            throw listener.cannotListen(requireNonNullElse(e.getCause(), e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw listener.cannotListen(e);
        }
    }

    @Override
    public boolean canReach(byte[] entry) {
        return PeerAddresses.canDial(KEY, entry);
    }

    @Override
    public Connection connect(byte[] entry, Consumer<IOException> onClosed) {
        Running now = requireNonNull(running);
        Supplier<ZMQ.Socket> sockets = () -> socket(now.context(), SocketType.DEALER, now.receiver());
        return outboxes.open(
                now.loop(),
                onClosed,
                () -> PeerAddresses.resolve(KEY, entry),
                (outbox, remote) -> new Dealer(now.loop(), sockets, outbox, remote, now.receiver()).begin());
    }

    @Override
    public void shutdown() throws InterruptedException {
        Running now = running;
        if (now == null) {
            return;
        }
        outboxes.finish(Deadline.after(grace));
        outboxes.close();
        now.loop().offer(now.router()::close);
        now.loop().stop(Outboxes.CLOSE_TIMEOUT);
        // It waits for the sockets' linger, and has no timeout of its own.
        Thread ending = Thread.ofPlatform().daemon().name("muster-zmq-end").start(now.context()::term);
        if (!ending.join(Outboxes.CLOSE_TIMEOUT.multipliedBy(2))) {
            LOG.warn("ZeroMQ has yet to let go of its sockets");
        }
    }
}
