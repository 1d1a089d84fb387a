package dev.muster.node.quic.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.node.internal.ListenAddress;
import dev.muster.node.internal.QuicEntry;
import dev.muster.node.runtime.internal.socket.FrameReader;
import dev.muster.node.runtime.internal.socket.SocketTransport;
import dev.muster.node.runtime.internal.transport.ConnectionLimiter;
import dev.muster.node.runtime.internal.transport.EventLoops;
import dev.muster.node.runtime.internal.transport.FrameFormat;
import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.runtime.internal.transport.PeerAddresses;
import dev.muster.node.spi.Transport;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.quic.Quic;
import io.netty.handler.codec.quic.QuicChannel;
import io.netty.handler.codec.quic.QuicCodecBuilder;
import io.netty.handler.codec.quic.QuicServerCodecBuilder;
import io.netty.util.AttributeKey;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Listens on UDP, and dials. A connection has one stream, with the frames of TCP. The listener answers the end of a stream
 * with the end of its own half, which is how a closing dialler knows that all has arrived.
 */
public final class QuicEndpoint implements Transport {
    static final String KEY = "quic";
    private static final Logger LOG = LoggerFactory.getLogger(QuicEndpoint.class);
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(15);
    private static final int WINDOW_BYTES = 4 << 20;
    private static final int PACKET_BYTES = 1350;
    private static final int MAX_LISTED_ADDRESSES = 4;
    private static final AttributeKey<ConnectionLimiter.Accepted> ACCEPTED =
            AttributeKey.valueOf(QuicEndpoint.class, "guest");

    private final IpListener listener;
    private final int udpPorts;
    private final Duration grace;
    private final Outboxes outboxes = new Outboxes();
    private final ChannelGroup sockets = group();
    private final ChannelGroup connections = group();
    private final ChannelGroup streams = group();
    private final AtomicInteger dials =
            new AtomicInteger(ThreadLocalRandom.current().nextInt());
    private volatile @Nullable Running running;
    private volatile boolean stopping;

    private record Running(EventLoopGroup loops, Receiver receiver, PinningTrustManager pins) {}

    public QuicEndpoint(IpListener listener, int udpPorts, Duration grace) {
        this.listener = listener;
        this.udpPorts = udpPorts;
        this.grace = grace;
    }

    private static ChannelGroup group() {
        return new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE, true);
    }

    @Override
    public String key() {
        return KEY;
    }

    /** Datagrams are only the keep-alives. */
    static <B extends QuicCodecBuilder<B>> B configure(B codec) {
        return codec.maxIdleTimeout(IDLE_TIMEOUT.toMillis(), MILLISECONDS)
                .maxSendUdpPayloadSize(PACKET_BYTES)
                .initialMaxData(WINDOW_BYTES)
                .initialMaxStreamDataBidirectionalLocal(WINDOW_BYTES)
                .initialMaxStreamDataBidirectionalRemote(WINDOW_BYTES)
                .datagram(1, 1);
    }

    @Override
    public byte[] start(Receiver receiver) throws IOException {
        if (running != null) {
            throw new IllegalStateException("a transport serves one node");
        }
        if (!Quic.isAvailable()) {
            throw new IOException(
                    "QUIC needs netty-codec-native-quic, with this platform's classifier, on the class path",
                    Quic.unavailabilityCause());
        }
        SelfSignedCertificate certificate = SelfSignedCertificate.generate();
        Running now = new Running(EventLoops.start(KEY, UdpSockets.EPOLL), receiver, new PinningTrustManager());
        running = now;
        ConnectionLimiter limiter = new ConnectionLimiter(receiver, true);
        List<Integer> ports = new ArrayList<>();
        InetSocketAddress bind = listener.bind();
        for (int index = 0; index < udpPorts; index++) {
            ChannelFuture bound = UdpSockets.of(now.loops(), codec(certificate, receiver, limiter))
                    .bind(bind.getAddress(), bind.getPort() == 0 ? 0 : bind.getPort() + index)
                    .awaitUninterruptibly();
            if (!bound.isSuccess()) {
                throw listener.cannotListen(bound.cause());
            }
            sockets.add(bound.channel());
            SocketTransport.onLoop(bound.channel(), () -> UdpSockets.joinPackets(bound.channel()));
            int mapped = listener.advertising().port();
            ports.add(
                    mapped != 0
                            ? mapped + index
                            : ((InetSocketAddress) bound.channel().localAddress()).getPort());
        }
        return new QuicEntry(endpoints(listener.advertised(ports.getFirst())), certificate.fingerprint(), ports)
                .encode();
    }

    /**
     * Rust reads only IP addresses here, so a name is listed with those that it has now. Rust takes a loopback address only
     * from the head of the list, and Muster nodes prefer the name wherever loopback stands.
     */
    private static List<ListenAddress> endpoints(ListenAddress advertised) {
        Stream<ListenAddress> resolved = ServerAddress.resolve(Endpoint.of(advertised.ip(), advertised.port())).stream()
                .map(address -> ListenAddress.of(address.host(), address.port()))
                .limit(MAX_LISTED_ADDRESSES);
        return Stream.concat(Stream.of(advertised), resolved)
                .distinct()
                .sorted(Comparator.comparing(listen -> !Hosts.isLoopback(listen.ip())))
                .toList();
    }

    private ChannelHandler codec(SelfSignedCertificate certificate, Receiver receiver, ConnectionLimiter limiter) {
        return configure(new QuicServerCodecBuilder())
                .sslContext(certificate.context())
                .initialMaxStreamsBidirectional(1)
                .option(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .streamOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .handler(new ChannelInitializer<QuicChannel>() {
                    @Override
                    protected void initChannel(QuicChannel connection) {
                        connection.pipeline().addLast(new KeepAlives(false));
                        connections.add(connection);
                        connection.attr(ACCEPTED).set(limiter.admit(connection, connection.remoteSocketAddress()));
                        if (stopping) {
                            connection.eventLoop().execute(() -> {
                                var unused = connection.close();
                            });
                        }
                    }
                })
                .streamHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel stream) {
                        stream.pipeline()
                                .addLast(
                                        new FrameReader(
                                                stream,
                                                FrameFormat.STANDARD,
                                                receiver,
                                                stream.parent().attr(ACCEPTED).get()),
                                        new EndOfStreamHandler(() -> SocketTransport.halfClose(stream)));
                        streams.add(stream);
                    }
                })
                .build();
    }

    @Override
    public boolean canReach(byte[] entry) {
        return PeerAddresses.canDial(KEY, entry);
    }

    @Override
    public Connection connect(byte[] entry, Consumer<IOException> onClosed) {
        Running now = requireNonNull(running);
        EventLoop loop = now.loops().next();
        return outboxes.open(loop, onClosed, () -> onOnePort(entry), (outbox, remote) -> {
            String fingerprint = QuicEntry.decode(entry).fingerprint();
            OutboundConnection dial = new OutboundConnection(outbox, remote, now.receiver());
            dial.begin(loop, channel -> now.pins().engine(channel, fingerprint, dial::failed));
        });
    }

    /** The peer's addresses, each with the next of its ports. */
    private List<InetSocketAddress> onOnePort(byte[] entry) throws IOException {
        List<Integer> ports = QuicEntry.decode(entry).ports();
        List<InetSocketAddress> addresses = PeerAddresses.resolve(KEY, entry);
        if (ports.isEmpty()) {
            return addresses;
        }
        int port = ports.get(Math.floorMod(dials.getAndIncrement(), ports.size()));
        return addresses.stream()
                .map(address -> new InetSocketAddress(address.getAddress(), port))
                .distinct()
                .toList();
    }

    /** In the order of TCP's, but the ports close last, since they carry the connections that were accepted. */
    @Override
    public void shutdown() throws InterruptedException {
        stopping = true;
        Running now = running;
        if (now == null) {
            return;
        }
        Deadline deadline = Deadline.after(grace);
        // Unlike a kernel, this process takes with it what its peers have yet to acknowledge.
        if (!outboxes.finish(deadline)) {
            LOG.warn("A QUIC peer has not acknowledged all that it was sent, and may lose some of it");
        }
        streams.forEach(stream -> SocketTransport.onLoop(stream, () -> SocketTransport.halfClose(stream)));
        connections.newCloseFuture().await(deadline.remaining().toMillis());
        var unused = connections.close();
        outboxes.close();
        sockets.close().await(Outboxes.CLOSE_TIMEOUT.toMillis());
        EventLoops.stop(now.loops());
    }
}
