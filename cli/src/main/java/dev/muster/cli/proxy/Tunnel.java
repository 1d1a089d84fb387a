package dev.muster.cli.proxy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Pick;
import dev.muster.discovery.internal.text.LogThrottle;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One end of a pair of connections that pass each other's bytes on unread. Each direction ends on its own. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes its channel, which the other end hears of.
final class Tunnel extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(Tunnel.class);
    private static final LogThrottle FAILURES = new LogThrottle();

    private final Channel own;

    /** What a client sent before its upstream was there. Reading is off meanwhile, so this is no more than a socket's buffer. */
    private final Queue<Object> early = new ArrayDeque<>();

    private @Nullable Tunnel other;
    private boolean inputEnded;
    private boolean outputEnded;
    private boolean broken;

    private Tunnel(Channel own) {
        this.own = own;
        own.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
        own.pipeline().addLast(this);
    }

    /** Adds an end to each pipeline, and joins them. */
    static void between(Channel client, Channel upstream) {
        new Tunnel(client).join(new Tunnel(upstream));
    }

    /** Joins a client to an endpoint. The pick ends once it is connected, or a withdrawal would wait as long as the client likes. */
    static void dial(Channel client, Dialer dialer) {
        client.config().setAutoRead(false);
        Tunnel near = new Tunnel(client);
        dialer.dial(client.eventLoop(), null, new Dialer.Caller() {
            @Override
            public boolean isWaiting() {
                return client.isOpen();
            }

            @Override
            public @Nullable Channel idleConnectionTo(Endpoint endpoint) {
                return null;
            }

            @Override
            public void connected(Pick pick, Channel upstream) {
                near.join(new Tunnel(upstream));
                pick.close();
            }

            @Override
            public void foundNobody(String why) {
                LOG.atLevel(FAILURES.level()).log("Reset a connection: {}", why);
                Channels.reset(client);
            }
        });
    }

    private void join(Tunnel far) {
        other = far;
        far.other = this;
        for (Object bytes = early.poll(); bytes != null; bytes = early.poll()) {
            far.own.writeAndFlush(bytes);
        }
        if (!own.isOpen()) {
            Channels.reset(far.own);
        } else if (inputEnded) {
            far.endOutput();
        }
        own.config().setAutoRead(far.own.isWritable());
        far.own.config().setAutoRead(own.isWritable());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        if (other == null) {
            early.add(bytes);
        } else {
            other.own.write(bytes);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (other != null) {
            other.own.flush();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (other != null) {
            other.own.config().setAutoRead(own.isWritable());
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent && !broken) {
            inputEnded = true;
            if (other != null) {
                other.endOutput();
            }
            closeIfDone();
        }
    }

    private void endOutput() {
        Channels.whenWritten(own, () -> {
            SslHandler tls = own.pipeline().get(SslHandler.class);
            ChannelFuture told = tls == null ? own.newSucceededFuture() : tls.closeOutbound();
            told.addListener(ended -> {
                outputEnded = true;
                ((DuplexChannel) own).shutdownOutput();
                closeIfDone();
            });
        });
    }

    private void closeIfDone() {
        if (inputEnded && outputEnded) {
            own.close();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
        broken = true;
        own.close();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        early.forEach(ReferenceCountUtil::release);
        early.clear();
        Tunnel far = other;
        if (far != null && inputEnded) {
            Channels.closeWhenWritten(far.own);
        } else if (far != null) {
            far.own.flush();
            Channels.reset(far.own);
        }
    }
}
