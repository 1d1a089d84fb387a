package dev.muster.cli.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.muster.discovery.internal.text.Text;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;

/** An HTTP connection to a provider. It serves one {@link Exchange} at a time, and closes if it hears anything in between. */
final class UpstreamConnection extends ChannelInboundHandlerAdapter {
    final Channel channel;
    private @Nullable Exchange exchange;

    private final HttpRequestEncoder encoder = new HttpRequestEncoder() {
        // The decoder gave each byte of the target a character, which Netty's own encoder would write as UTF-8.
        @Override
        protected void encodeInitialLine(ByteBuf out, HttpRequest request) {
            ByteBufUtil.copy(request.method().asciiName(), out);
            out.writeByte(' ').writeCharSequence(request.uri(), ISO_8859_1);
            out.writeCharSequence(" HTTP/1.1\r\n", ISO_8859_1);
        }
    };

    private final Decoder decoder = new Decoder();

    private final class Decoder extends HttpResponseDecoder {
        Decoder() {
            super(Messages.limits());
        }

        boolean holdsBytes() {
            return actualReadableBytes() > 0;
        }

        @Override
        protected boolean isContentAlwaysEmpty(HttpMessage response) {
            return (exchange != null && exchange.isHead())
                    || ((HttpResponse) response).status().code() < 200
                    || super.isContentAlwaysEmpty(response);
        }
    }

    private UpstreamConnection(Channel channel) {
        this.channel = channel;
        // A provider may answer and close before it has read the request. The write then fails, but the answer counts.
        channel.config().setAutoClose(false);
        channel.pipeline().addLast(encoder, decoder, this);
    }

    static UpstreamConnection of(Channel channel) {
        return channel.pipeline().last() instanceof UpstreamConnection known ? known : new UpstreamConnection(channel);
    }

    /** False if the provider sent more than its last response, which would spoil the next. */
    boolean isClean() {
        return !decoder.holdsBytes();
    }

    /** Null between exchanges. */
    void serve(@Nullable Exchange next) {
        exchange = next;
        channel.config().setAutoRead(true);
    }

    /** The decoder goes last, since it then passes on the bytes that it has not read. */
    void removeHttp() {
        channel.config().setAutoClose(true);
        channel.pipeline().remove(this).remove(encoder).remove(decoder);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (exchange != null && message instanceof HttpObject part) {
            exchange.received(part);
        } else {
            ReferenceCountUtil.release(message);
            var unused = channel.close();
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (exchange != null) {
            exchange.flushResponse();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (exchange != null) {
            exchange.upstreamWritabilityChanged();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
        if (exchange != null) {
            exchange.upstreamBroke(Text.describe(failure));
        }
        var unused = channel.close();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (exchange != null) {
            exchange.upstreamBroke("it closed the connection");
        }
    }
}
