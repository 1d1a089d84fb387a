package dev.muster.cli.proxy;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A client's HTTP connection. It runs one {@link Exchange} at a time, and stops reading while what it has read cannot go on. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a close or a timer.
final class HttpConnection extends ChannelInboundHandlerAdapter {
    private static final int MAX_WAITING_PARTS = 4;
    private static final int TICKS_PER_TIMEOUT = 4;

    /** A close with input unread is a reset, which can destroy an answer that the client has yet to read. */
    private static final long LINGER_SECONDS = 5;

    /** A client that has shut its output has usually gone, so its request may be silent only this long. */
    private static final long HALF_CLOSED_SECONDS = 2;

    enum Event {
        /** Closes the connection if it has been idle since the last one. A request that was on its way is then served. */
        DRAIN_TICK
    }

    final Channel channel;
    final ProxySettings settings;
    final Dialer dialer;
    final IdleUpstreams pool;
    final BooleanSupplier isDraining;

    private final HttpRequestDecoder decoder = new HttpRequestDecoder(Messages.limits());
    private final Queue<Object> waiting = new ArrayDeque<>();
    private @Nullable Exchange current;
    private @Nullable Future<?> timer;
    private int quietTicks;
    private boolean idleAtDrainTick;
    private boolean progressed;
    private boolean advancing;
    private boolean inputEnded;
    private boolean closing;

    private final HttpResponseEncoder encoder = new HttpResponseEncoder() {
        @Override
        protected boolean isContentAlwaysEmpty(HttpResponse response) {
            return (current != null && current.isHead()) || super.isContentAlwaysEmpty(response);
        }
    };

    HttpConnection(
            Channel channel, ProxySettings settings, Dialer dialer, IdleUpstreams pool, BooleanSupplier isDraining) {
        this.channel = channel;
        this.settings = settings;
        this.dialer = dialer;
        this.pool = pool;
        this.isDraining = isDraining;
    }

    void install() {
        channel.pipeline().addLast(encoder, decoder, this);
        long tick = settings.idleTimeout().toNanos() / TICKS_PER_TIMEOUT;
        timer = channel.eventLoop().scheduleWithFixedDelay(this::tick, tick, tick, NANOSECONDS);
    }

    private void tick() {
        if (++quietTicks > TICKS_PER_TIMEOUT) {
            if (current != null) {
                quietTicks = 0;
                current.timedOut();
            } else {
                channel.close();
            }
        }
    }

    void madeProgress() {
        quietTicks = 0;
        progressed = true;
    }

    private void abortIfSilent() {
        if (progressed) {
            progressed = false;
            channel.eventLoop().schedule(this::abortIfSilent, HALF_CLOSED_SECONDS, SECONDS);
        } else if (!closing) {
            abort();
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object part) {
        if (closing) {
            ReferenceCountUtil.release(part);
        } else {
            madeProgress();
            waiting.add(part);
            advance();
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (current != null) {
            current.flushRequest();
        }
    }

    /** Passes on what has been read, as far as it can go. */
    void advance() {
        if (advancing || closing) {
            return;
        }
        advancing = true;
        // A client that sends requests and reads no answers gets no more of them.
        while (!waiting.isEmpty() && (current == null ? channel.isWritable() : current.takesBody())) {
            Object part = waiting.remove();
            if (current != null) {
                current.send((HttpContent) part);
            } else if (part instanceof HttpRequest request) {
                idleAtDrainTick = false;
                current = new Exchange(this, request);
                current.start();
            } else {
                // The empty end of a request that has been answered already.
                ReferenceCountUtil.release(part);
            }
        }
        advancing = false;
        if (inputEnded && waiting.isEmpty() && current == null) {
            finish();
        } else if (inputEnded && waiting.isEmpty() && current != null && current.takesBody()) {
            abort();
        } else if (!closing) {
            channel.config().setAutoRead(waiting.size() < MAX_WAITING_PARTS && (current == null || current.hasRoom()));
        }
    }

    /** As {@link #advance}, where no read is under way whose end would flush. */
    void resume() {
        if (advancing) {
            return;
        }
        advance();
        if (current != null) {
            current.flushRequest();
        }
    }

    void exchangeEnded(boolean keepAlive) {
        current = null;
        if (keepAlive) {
            resume();
        } else {
            finish();
        }
    }

    /** Closes once the client has what was written. */
    private void finish() {
        if (closing) {
            return;
        }
        stopServing();
        channel.config().setAutoRead(true);
        Channels.whenWritten(channel, () -> {
            if (inputEnded) {
                channel.close();
            } else {
                ((DuplexChannel) channel).shutdownOutput();
                Channels.closeAfter(channel, LINGER_SECONDS);
            }
        });
    }

    void abort() {
        stopServing();
        Channels.reset(channel);
    }

    private void stopServing() {
        closing = true;
        waiting.forEach(ReferenceCountUtil::release);
        waiting.clear();
        Exchange unfinished = current;
        current = null;
        if (unfinished != null) {
            unfinished.release(false);
        }
    }

    /** A client must wait for the answer to an upgrade, so what it sent before that is neither HTTP nor the new protocol. */
    void becomeTunnel(UpstreamConnection upstream) {
        boolean spokeTooSoon = !waiting.isEmpty() || inputEnded;
        stopServing();
        if (spokeTooSoon) {
            Channels.reset(channel);
            Channels.reset(upstream.channel);
            return;
        }
        Tunnel.between(channel, upstream.channel);
        channel.pipeline().remove(this).remove(encoder).remove(decoder);
        upstream.removeHttp();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        madeProgress();
        if (current != null) {
            current.clientWritabilityChanged();
        } else {
            resume();
        }
    }

    /** A client that only shuts its output still gets the answers to its whole requests. */
    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            inputEnded = true;
            if (closing) {
                Channels.closeWhenWritten(channel);
            }
            resume();
            if (!closing) {
                madeProgress();
                abortIfSilent();
            }
        } else if (event == Event.DRAIN_TICK && current == null && waiting.isEmpty() && !closing) {
            if (idleAtDrainTick) {
                stopServing();
                Channels.closeWhenWritten(channel);
            }
            idleAtDrainTick = true;
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
        abort();
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        stopServing();
        if (timer != null) {
            timer.cancel(false);
        }
    }
}
