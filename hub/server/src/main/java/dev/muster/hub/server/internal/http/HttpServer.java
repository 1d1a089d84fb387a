package dev.muster.hub.server.internal.http;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.ListenerConfigs;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.limits.Limits;
import dev.muster.hub.server.internal.limits.Quota;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The public and the control listener, and those of frontends. Each has event loops of its own, so that no load on one delays the other. They answer 503
 * until they are given routes.
 */
public final class HttpServer {
    private static final Logger LOG = LoggerFactory.getLogger(HttpServer.class);
    private static final int ACCEPT_BACKLOG = 4096;

    /** Left to itself, the kernel would keep megabytes for each reader that has stopped. */
    private static final int SEND_BUFFER_BYTES = 128 * 1024;

    private final int loopsEach = Runtime.getRuntime().availableProcessors();
    private final Settings settings;
    private final Limits limits;
    private final Consumer<OutOfMemoryError> onOutOfMemory;
    private final ConnectionLimit connections;
    private final EventStreams streams;
    private final Workers workers;
    private final RequestBodies bodies;
    private final Access access;
    private final Map<Listener, List<Route>> frontends = new ConcurrentHashMap<>();
    private final TokenReloader tokens;
    private final Listener open;
    private final Listener control;
    private final List<EventLoopGroup> groups = new CopyOnWriteArrayList<>();
    private final List<Channel> listening = new CopyOnWriteArrayList<>();
    private final Map<EventExecutor, Loop> loops = new ConcurrentHashMap<>();

    public HttpServer(
            Settings settings,
            ListenerConfigs configs,
            Limits limits,
            Access access,
            Consumer<OutOfMemoryError> onOutOfMemory) {
        this.settings = settings;
        this.limits = limits;
        this.onOutOfMemory = onOutOfMemory;
        connections = new ConnectionLimit(limits.connections);
        streams = new EventStreams(limits.watches, settings.get(Setting.KEEP_ALIVE));
        workers = new Workers(limits::newRequestQuota);
        tokens = new TokenReloader(access, streams);
        bodies = new RequestBodies(limits.bodyBytes, limits.jsonDepth, limits.bodiesBytes);
        this.access = access;
        open = newListener(configs.open(), Dialect.NATIVE, false);
        control = newListener(configs.control(), Dialect.NATIVE, true);
    }

    private Listener newListener(ListenerConfig config, Dialect dialect, boolean readsTakeTurns) {
        return new Listener(
                config, dialect, new BrowserGuard(settings, config), readsTakeTurns, access, bodies, workers, streams);
    }

    /** Binds a frontend's listener, which shares the limits of the hub's own. It gets its routes when they get theirs. */
    public InetSocketAddress listen(ListenerConfig config, Dialect dialect, List<Route> routes)
            throws InterruptedException {
        Listener listener = newListener(config, dialect, true);
        listener.othersMayServe = control.othersMayServe;
        bind(listener, "muster-hub-" + config.portKey().key().replace("_port", ""));
        frontends.put(listener, routes);
        return listener.address();
    }

    /** For the listening channel of a frontend that is not HTTP/1. It counts that one's connections against the same limit. */
    public ChannelHandler connectionLimiter() {
        return connections.forOtherProtocol();
    }

    public void bind() throws InterruptedException {
        tokens.start();
        bind(open, "muster-hub-public");
        bind(control, "muster-hub-control");
    }

    private void bind(Listener listener, String threadName) throws InterruptedException {
        boolean epoll = Epoll.isAvailable();
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(
                loopsEach,
                new DefaultThreadFactory(threadName, true),
                epoll ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
        groups.add(group);
        for (EventExecutor events : group) {
            Quota transfers = limits.newTransferQuota(2 * loopsEach, Outbox.MAX_BUFFERED_BYTES);
            loops.put(events, new Loop((EventLoop) events, settings, limits.unreadBytes, transfers, onOutOfMemory));
        }
        ChannelFuture bound = new ServerBootstrap()
                .group(group)
                .channel(epoll ? EpollServerSocketChannel.class : NioServerSocketChannel.class)
                .option(ChannelOption.SO_BACKLOG, ACCEPT_BACKLOG)
                .option(ChannelOption.SO_REUSEADDR, true)
                .handler(connections)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childOption(ChannelOption.SO_SNDBUF, SEND_BUFFER_BYTES)
                .childOption(ChannelOption.WRITE_BUFFER_WATER_MARK, Outbox.WATER_MARK)
                .childOption(
                        ChannelOption.RECVBUF_ALLOCATOR,
                        new AdaptiveRecvByteBufAllocator(512, 1024, Outbox.PIECE_BYTES).maxMessagesPerRead(4))
                .childHandler(initializer(listener))
                .bind(Hosts.literal(listener.config.address()).orElseThrow(), listener.config.port())
                .await();
        if (!bound.isSuccess()) {
            throw listener.config.failed(bound.cause());
        }
        listening.add(bound.channel());
        listener.port = ((InetSocketAddress) bound.channel().localAddress()).getPort();
    }

    private ChannelHandler initializer(Listener listener) {
        Optional<SSLContext> tls = Optional.of(listener.config)
                .filter(ListenerConfig::isTls)
                .map(config -> config.tls().context());
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                RequestDecoder decoder = new RequestDecoder();
                Loop loop = requireNonNull(loops.get(channel.eventLoop()));
                channel.pipeline()
                        .addLast(
                                decoder,
                                new Connection(
                                        listener,
                                        loop,
                                        channel,
                                        decoder,
                                        channel.attr(ConnectionLimit.TICKET).get()));
                tls.ifPresent(
                        context -> channel.pipeline().addFirst(ServerTls.newHandler(context, listener.config.mode())));
            }
        };
    }

    public InetSocketAddress publicAddress() {
        return open.address();
    }

    public InetSocketAddress controlAddress() {
        return control.address();
    }

    public EventStreams streams() {
        return streams;
    }

    /** Answers these routes on both listeners, and all else with 503, until {@link #serve}. */
    public void serveWhileStarting(List<Route> routes, BooleanSupplier othersMayServe) {
        open.othersMayServe = othersMayServe;
        control.othersMayServe = othersMayServe;
        route(routes, routes);
    }

    public void serve(List<Route> publicRoutes, List<Route> controlRoutes) {
        route(publicRoutes, controlRoutes);
        control.starting = false;
        open.starting = false;
        frontends.forEach((listener, routes) -> {
            listener.router = new Router(routes, List.of(), "");
            listener.starting = false;
        });
    }

    private void route(List<Route> publicRoutes, List<Route> controlRoutes) {
        control.router = new Router(controlRoutes, publicRoutes, "the public port, " + open.port);
        open.router = new Router(publicRoutes, controlRoutes, "the control port, " + control.port);
    }

    /** Frees the ports, gives requests one timeout to finish, answers the rest with 503, and gives connections another to close. */
    public void close(Duration timeout) throws InterruptedException {
        tokens.stop();
        try {
            for (Channel channel : listening) {
                channel.close().await(timeout.toMillis());
            }
            Deadline answered = Deadline.after(timeout);
            forEachConnection(Connection::closeWhenIdle);
            connections.awaitAllClosed(answered);
            workers.drain(answered);
            forEachConnection(Connection::abort);
            workers.interrupt();
            if (!connections.awaitAllClosed(Deadline.after(timeout))) {
                LOG.warn("Some connections did not close within {}, and are cut off", Text.duration(timeout));
            }
        } finally {
            for (EventLoopGroup group : groups) {
                var unused = group.shutdownGracefully(0, 1, SECONDS);
            }
        }
        for (EventLoopGroup group : groups) {
            group.awaitTermination(
                    Deadline.longer(timeout, Duration.ofSeconds(1)).toMillis(), MILLISECONDS);
        }
    }

    private void forEachConnection(Consumer<Connection> action) {
        loops.values().forEach(loop -> loop.execute(() -> loop.forEach(action)));
    }
}
