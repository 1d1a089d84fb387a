package dev.muster.hub.server.internal.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.config.Budget;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.SocketAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Accepts the connections of both listeners, up to their limit, and has each looked at by a periodic sweep, so that a
 * request pays for no timer. The last eighth of the limit is kept for the control listener, where registrants renew.
 */
@ChannelHandler.Sharable
final class Connections extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(Connections.class);
    private static final Duration BETWEEN_WARNINGS = Duration.ofSeconds(10);
    private static final int MAX_SURPLUS = 256;

    /** What has been written to connections, and not yet taken by their sockets. */
    final Budget unread;

    final long readSweeps;
    final long idleSweeps;

    private final Settings settings;
    private final IntPredicate isControlPort;
    private final long sweepMillis;
    private final AtomicInteger count = new AtomicInteger();
    private final Map<EventLoop, Set<Connection>> byLoop = new ConcurrentHashMap<>();

    /** By their two ends, those that Vert.x has yet to show. */
    private final Map<String, Connection> unclaimed = new ConcurrentHashMap<>();

    private volatile Deadline nextWarning = Deadline.after(Duration.ZERO);

    Connections(Settings settings, IntPredicate isControlPort) {
        this.settings = settings;
        this.isControlPort = isControlPort;
        this.unread = new Budget(settings, Setting.MAX_UNREAD_MIB);
        int readMillis = settings.number(Setting.READ_TIMEOUT_MS);
        int idleMillis = settings.number(Setting.IDLE_TIMEOUT_MS);
        sweepMillis = Math.clamp(Math.min(readMillis, idleMillis) / 10, 1, 1000);
        readSweeps = readMillis / sweepMillis;
        idleSweeps = idleMillis / sweepMillis;
    }

    /** A few past the limit are let in to be told so. Any more are closed without a word. */
    @Override
    public void channelRead(ChannelHandlerContext listening, Object accepted) {
        Channel channel = (Channel) accepted;
        int max = settings.number(Setting.MAX_CONNECTIONS);
        int port = ((InetSocketAddress) listening.channel().localAddress()).getPort();
        int surplus = count.incrementAndGet() - (isControlPort.test(port) ? max : max - max / 8);
        if (surplus > 0) {
            warn(tooMany());
        }
        if (surplus > Math.clamp(max / 16, 1, MAX_SURPLUS)) {
            count.decrementAndGet();
            channel.unsafe().closeForcibly();
        } else {
            channel.pipeline().addFirst(new Connection(this, channel, surplus > 0));
            listening.fireChannelRead(channel);
        }
    }

    HubException tooMany() {
        return settings.limitReached(ErrorCode.UNAVAILABLE, Setting.MAX_CONNECTIONS, "too many connections");
    }

    HubException tooMuchUnread() {
        return unread.refusal("too many answers are waiting for slow readers");
    }

    void warn(HubException refusal) {
        if (nextWarning.hasPassed()) {
            nextWarning = Deadline.after(BETWEEN_WARNINGS);
            LOG.warn("Closing connections: {}", Text.describe(refusal));
        }
    }

    /** Call on the connection's loop. */
    void opened(Connection connection, EventLoop loop) {
        byLoop.computeIfAbsent(loop, this::startSweeping).add(connection);
        unclaimed.put(connection.ends, connection);
    }

    /** Call on the connection's loop. */
    void closed(Connection connection, EventLoop loop) {
        byLoop.computeIfAbsent(loop, this::startSweeping).remove(connection);
        unclaimed.remove(connection.ends, connection);
        count.decrementAndGet();
    }

    /** With a fixed delay, so that a hub which was paused does not make up for it at its clients' cost. */
    private Set<Connection> startSweeping(EventLoop loop) {
        Set<Connection> open = new HashSet<>();
        var unused = loop.scheduleWithFixedDelay(
                () -> List.copyOf(open).forEach(Connection::sweep), sweepMillis, sweepMillis, MILLISECONDS);
        return open;
    }

    /** What is known of a connection that Vert.x now shows; null if it has gone. */
    @Nullable
    Connection claim(HttpConnection shown) {
        return unclaimed.remove(ends(shown.localAddress(), shown.remoteAddress()));
    }

    static String ends(Channel channel) {
        return channel.localAddress() instanceof InetSocketAddress local
                        && channel.remoteAddress() instanceof InetSocketAddress remote
                ? ends(SocketAddress.inetSocketAddress(local), SocketAddress.inetSocketAddress(remote))
                : "";
    }

    private static String ends(@Nullable SocketAddress local, @Nullable SocketAddress remote) {
        return local == null || remote == null
                ? "unknown"
                : local.hostAddress() + " " + local.port() + " " + remote.hostAddress() + " " + remote.port();
    }
}
