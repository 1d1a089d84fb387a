package dev.muster.hub.server.internal.http;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.limits.Quota;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.AttributeKey;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Admits the connections of both listeners, before any TLS. When there is no room for one, it closes an idle connection of a
 * client that holds at least as many. Failing that, a few are let in to be told of the limit, and any more are closed at once.
 */
@ChannelHandler.Sharable
final class ConnectionLimit extends ChannelInboundHandlerAdapter {
    static final AttributeKey<Ticket> TICKET = AttributeKey.valueOf(ConnectionLimit.class, "ticket");

    private static final Logger LOG = LoggerFactory.getLogger(ConnectionLimit.class);
    private static final int MAX_SURPLUS = 256;
    private static final int MAX_EVICTION_SCAN = 1024;

    /** A younger connection may be about to send its request. */
    private static final long EVICTABLE_AFTER_NANOS = SECONDS.toNanos(1);

    private final Quota quota;
    private final LogThrottle warnings = new LogThrottle();
    private final Monitor monitor = new Monitor();

    /** The connections that count against the quota. A search for one to evict begins at the front. */
    private final SequencedSet<Ticket> admitted = new LinkedHashSet<>();

    private int surplus;

    /** One connection's place. */
    final class Ticket {
        final InetAddress address;
        final boolean isSurplus;
        private final Client client;
        private final Channel channel;
        private volatile boolean busy;
        private volatile long changedAtNanos = System.nanoTime();

        private Ticket(Channel channel, Client client, boolean isSurplus) {
            this.channel = channel;
            this.client = client;
            this.address = requireNonNull(client.address());
            this.isSurplus = isSurplus;
        }

        /** A connection is busy while the hub works for it, and not while the hub waits for its client. */
        void setBusy(boolean busy) {
            this.changedAtNanos = System.nanoTime();
            this.busy = busy;
        }

        HubException refusal() {
            return quota.refusal();
        }

        /** Call once, when the connection has closed. */
        void release() {
            monitor.change(() -> {
                surplus -= isSurplus ? 1 : 0;
                if (admitted.remove(this)) {
                    quota.release(client, 1);
                }
            });
        }
    }

    ConnectionLimit(Quota quota) {
        this.quota = quota;
    }

    @Override
    public void channelRead(ChannelHandlerContext listening, Object accepted) {
        Channel channel = (Channel) accepted;
        Ticket ticket = admit(channel);
        if (ticket == null) {
            channel.unsafe().closeForcibly();
        } else {
            channel.attr(TICKET).set(ticket);
            listening.fireChannelRead(channel);
        }
    }

    private @Nullable Ticket admit(Channel channel) {
        Ticket ticket = channel.remoteAddress() instanceof InetSocketAddress remote
                ? admit(channel, new Client(null, remote.getAddress()))
                : null;
        if (ticket == null || ticket.isSurplus) {
            LOG.atLevel(warnings.level())
                    .log("Refusing {}: {}", channel.remoteAddress(), Text.describe(quota.refusal()));
        }
        return ticket;
    }

    /** Such a connection cannot be told of the limit, and the hub cannot see when it is idle. */
    ChannelHandler forOtherProtocol() {
        return new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext listening, Object accepted) {
                Channel channel = (Channel) accepted;
                Ticket ticket = admit(channel);
                if (ticket != null && !ticket.isSurplus) {
                    ticket.setBusy(true);
                    channel.closeFuture().addListener(closed -> ticket.release());
                    listening.fireChannelRead(channel);
                } else {
                    Optional.ofNullable(ticket).ifPresent(Ticket::release);
                    channel.unsafe().closeForcibly();
                }
            }
        };
    }

    private @Nullable Ticket admit(Channel channel, Client client) {
        try (var held = monitor.enter()) {
            if (quota.tryAcquire(client, 1) || takeOverIdle(client)) {
                Ticket ticket = new Ticket(channel, client, false);
                admitted.add(ticket);
                return ticket;
            }
            if (surplus >= Math.clamp(quota.max() / 16, 1, MAX_SURPLUS)) {
                return null;
            }
            surplus++;
            return new Ticket(channel, client, true);
        }
    }

    /** Closes an idle connection, and gives its place to the client. Those that are passed over go to the back. */
    private boolean takeOverIdle(Client client) {
        long now = System.nanoTime();
        long own = quota.held(client);
        for (int left = Math.min(admitted.size(), MAX_EVICTION_SCAN); left > 0; left--) {
            Ticket oldest = admitted.removeFirst();
            if (!oldest.busy
                    && now - oldest.changedAtNanos > EVICTABLE_AFTER_NANOS
                    && quota.held(oldest.client) >= own) {
                quota.release(oldest.client, 1);
                quota.add(client, 1);
                var unused = oldest.channel.close();
                return true;
            }
            admitted.add(oldest);
        }
        return false;
    }

    boolean awaitAllClosed(Deadline deadline) throws InterruptedException {
        return monitor.await(deadline, () -> admitted.isEmpty() && surplus == 0);
    }
}
