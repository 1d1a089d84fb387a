package dev.muster.cli.proxy;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.Selection;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.discovery.internal.text.Text;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens, and gives each connection to an {@link HttpConnection} or a {@link Tunnel}. A connection and its upstreams share a thread. */
public final class ProxyServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProxyServer.class);
    private static final LogThrottle REFUSALS = new LogThrottle();
    private static final int MAX_THREADS = 4;
    private static final Duration DRAIN_TICK = Duration.ofMillis(500);

    private final ProxySettings settings;
    private final EventLoopGroup loops;
    private final Dialer dialer;
    private final Map<EventExecutor, IdleUpstreams> pools = new HashMap<>();
    private final ChannelGroup clients = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE);
    private final Channel listener;
    private volatile boolean draining;

    /**
     * Binds the port. Connections wait in its backlog until {@link #accept}.
     *
     * @throws IOException if the port cannot be bound
     */
    public ProxyServer(Selection endpoints, ProxySettings settings) throws IOException {
        this.settings = settings;
        boolean epoll = Epoll.isAvailable();
        loops = new MultiThreadIoEventLoopGroup(
                Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 1, MAX_THREADS),
                new DefaultThreadFactory("muster-proxy", true),
                epoll ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
        loops.forEach(loop -> pools.put(loop, new IdleUpstreams(loop)));
        dialer = new Dialer(endpoints, settings, epoll ? EpollSocketChannel::new : NioSocketChannel::new);
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channel(epoll ? EpollServerSocketChannel.class : NioServerSocketChannel.class)
                .option(ChannelOption.AUTO_READ, false)
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel client) {
                        serve(client);
                    }
                })
                .bind(settings.listen())
                .awaitUninterruptibly();
        listener = bound.channel();
        if (!bound.isSuccess()) {
            close();
            throw new IOException(
                    "cannot listen on " + NetUtil.toSocketAddressString(settings.listen()) + ": "
                            + Text.describe(bound.cause()),
                    bound.cause());
        }
    }

    public InetSocketAddress address() {
        return (InetSocketAddress) listener.localAddress();
    }

    public void accept() {
        listener.config().setAutoRead(true);
    }

    private void serve(Channel client) {
        if (clients.size() >= settings.maxConnections()) {
            LOG.atLevel(REFUSALS.level())
                    .log("Refused a connection: {} are open, which is --max-connections", clients.size());
            Channels.reset(client);
            return;
        }
        clients.add(client);
        if (settings.tcp()) {
            Tunnel.dial(client, dialer);
        } else {
            new HttpConnection(client, settings, dialer, requireNonNull(pools.get(client.eventLoop())), () -> draining)
                    .install();
        }
    }

    /** Takes no more connections, and waits for the open ones to finish. Returns how many had not, which {@link #close} will cut. */
    public int drain(Duration timeout) throws InterruptedException {
        Deadline deadline = Deadline.after(timeout);
        draining = true;
        listener.close().await();
        for (EventExecutor loop : loops) {
            // Those that were accepted last have yet to join the group.
            loop.submit(() -> {}).await();
        }
        while (!clients.isEmpty() && !deadline.hasPassed()) {
            clients.forEach(client -> client.pipeline().fireUserEventTriggered(HttpConnection.Event.DRAIN_TICK));
            clients.newCloseFuture()
                    .await(Deadline.shorter(DRAIN_TICK, deadline.remaining()).toMillis() + 1);
        }
        return clients.size();
    }

    @Override
    public void close() {
        clients.forEach(Channels::reset);
        loops.shutdownGracefully(0, 1, SECONDS).awaitUninterruptibly(5, SECONDS);
    }
}
