package dev.muster.hub.server.internal.http;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.Caller;
import dev.muster.hub.server.internal.access.TlsCaller;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * One client's connection. It takes one request at a time, and begins the next only when the answer has left, so a client that
 * pipelines requests and reads nothing costs little. Used only on its event loop.
 */
final class Connection extends SimpleChannelInboundHandler<HttpObject> {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

    final Listener listener;
    final Loop loop;
    final Outbox outbox;
    final ConnectionLimit.Ticket ticket;

    private final Channel channel;
    private final RequestDecoder decoder;
    private Sender sender;
    private Phase phase = Phase.READING;
    private long sweepsInPhase;
    private boolean closing;
    private @Nullable Exchange exchange;
    private @Nullable EventStream stream;

    /** Each phase has its own timeout. */
    private enum Phase {
        /** The client is sending a request's head or its body. */
        READING,
        /** The hub is working on the answer, or sending events. */
        ANSWERING,
        /** The client is reading the answer. */
        DRAINING,
        /** The client has yet to begin its next request. */
        IDLE
    }

    Connection(Listener listener, Loop loop, Channel channel, RequestDecoder decoder, ConnectionLimit.Ticket ticket) {
        super(HttpObject.class);
        this.listener = listener;
        this.loop = loop;
        this.channel = channel;
        this.decoder = decoder;
        this.ticket = ticket;
        this.sender = Sender.of(listener.access, ticket.address, TlsCaller.of(null), null);
        this.outbox = new Outbox(channel, loop, sender.client(), this::drained);
        this.closing = ticket.isSurplus;
        loop.add(this);
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event.equals(SslHandshakeCompletionEvent.SUCCESS)) {
            Caller caller = TlsCaller.of(
                    channel.pipeline().get(SslHandler.class).engine().getSession());
            if (ServerTls.isTrusted(caller, listener.config)) {
                sender = Sender.of(listener.access, ticket.address, caller, null);
                outbox.setClient(sender.client());
            } else {
                outbox.reset();
            }
        }
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpObject message) {
        if (message instanceof HttpRequest request && channel.isActive()) {
            listener.dialect.adapt(request);
            Sender before = sender;
            sender = sender.withAuthorization(request.headers().get(HttpHeaderNames.AUTHORIZATION));
            if (!sender.client().equals(before.client())) {
                outbox.setClient(sender.client());
            }
            enter(Phase.READING);
            exchange = new Exchange(this, request, sender, decoder.headBytes());
            exchange.begin();
        }
        Exchange current = exchange;
        if (current == null) {
            return;
        }
        if (message.decoderResult().isFailure()) {
            closing = true;
            current.refuseUnreadable(message.decoderResult().cause());
        } else if (message instanceof HttpContent content) {
            current.read(content.content());
            if (content.content().isReadable()) {
                progressed();
            }
        }
        if (message instanceof LastHttpContent || message.decoderResult().isFailure()) {
            decoder.pause();
            enter(Phase.ANSWERING);
            current.requestEnded();
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (phase == Phase.IDLE && decoder.isInMidHead()) {
            enter(Phase.READING);
        }
        recount();
    }

    /** Counts what it holds of requests, and what its stream holds back. */
    void recount() {
        outbox.setOtherBytes(decoder.heldBytes()
                + (exchange == null ? 0 : exchange.heldBytes())
                + (stream == null ? 0 : stream.heldBytes()));
    }

    private void enter(Phase next) {
        phase = next;
        sweepsInPhase = 0;
        progressed();
    }

    private void progressed() {
        ticket.setBusy(phase == Phase.ANSWERING);
    }

    /** Whether the answer under way is its last. */
    boolean isClosing() {
        return closing;
    }

    /** The request has been read and answered. The next begins once the answer has left. */
    void finished(boolean thenClose) {
        exchange = null;
        stream = null;
        closing |= thenClose;
        enter(Phase.DRAINING);
        if (!closing && decoder.hasUndecodedBytes()) {
            loop.inTurn(sender.client(), this::drained);
        } else {
            drained();
        }
        recount();
    }

    /** The request has been read, and is answered by a stream. Its head is dropped, since a watch lasts long. */
    void streaming(EventStream opened) {
        exchange = null;
        stream = opened;
        recount();
    }

    private void drained() {
        if (outbox.isBackedUp()) {
            return;
        }
        if (stream != null) {
            stream.drained();
        } else if (phase == Phase.DRAINING && closing) {
            var unused = channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
        } else if (phase == Phase.DRAINING) {
            phase = Phase.IDLE;
            decoder.resume(channel);
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            progressed();
            outbox.writable();
        }
    }

    boolean isWritable() {
        return channel.isWritable();
    }

    boolean isOpen() {
        return channel.isActive();
    }

    /** Closes the connection if its client has taken too long. */
    void sweep() {
        long timeout = phase == Phase.READING ? loop.readTimeoutSweeps : loop.idleTimeoutSweeps;
        if (phase != Phase.ANSWERING && ++sweepsInPhase > timeout) {
            close();
        }
    }

    private void close() {
        if (outbox.isBackedUp()) {
            outbox.reset();
        } else {
            var unused = channel.close();
        }
    }

    /** For the shutdown. A request that has begun is answered first. */
    void closeWhenIdle() {
        closing = true;
        if (exchange == null && stream == null) {
            decoder.pause();
            phase = Phase.DRAINING;
            drained();
        }
    }

    /** For the shutdown, when it can wait no longer. */
    void abort() {
        if (exchange != null) {
            exchange.refuse(new HubException(ErrorCode.UNAVAILABLE, "the hub stopped before it could answer"));
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
        loop.checkMemory(failure);
        boolean isClients = failure instanceof IOException || failure.getCause() instanceof IOException;
        LOG.atLevel(isClients ? Level.DEBUG : Level.WARN).setCause(failure).log("A connection failed");
        var unused = channel.close();
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        loop.remove(this);
        ticket.release();
        outbox.closed();
        if (exchange != null) {
            exchange.connectionClosed();
        }
        if (stream != null) {
            stream.closed();
        }
    }
}
