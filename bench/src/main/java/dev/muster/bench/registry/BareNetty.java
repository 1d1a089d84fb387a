package dev.muster.bench.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.bench.BareHttp;
import dev.muster.bench.Jvm;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import java.io.IOException;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;

/** The ceiling: Netty's HTTP codec and a map. {@code PORT HUB_PORT} copies that hub's answers, and serves them. */
@ChannelHandler.Sharable
public final class BareNetty extends SimpleChannelInboundHandler<HttpRequest> {
    private final Map<String, ByteBuf> bodies = new HashMap<>();

    private BareNetty(int hubPort) throws IOException {
        try (BareHttp hub = new BareHttp(hubPort)) {
            for (int i = 0; i < HttpRegistry.SERVICES; i++) {
                String path = LaunchedHub.LOOKUP.formatted("s" + i);
                bodies.put(
                        path, Unpooled.directBuffer().writeBytes(hub.get(path).getBytes(UTF_8)));
            }
        }
    }

    public static void main(String[] args) throws IOException {
        BareNetty answers = new BareNetty(Integer.parseInt(args[1]));
        new ServerBootstrap()
                .group(new MultiThreadIoEventLoopGroup(
                        Runtime.getRuntime().availableProcessors(), EpollIoHandler.newFactory()))
                .channel(EpollServerSocketChannel.class)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addLast(new HttpServerCodec(), answers);
                    }
                })
                .bind(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]))
                .syncUninterruptibly();
        Jvm.exitWithInput();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
        ByteBuf body = requireNonNull(bodies.get(request.uri()));
        FullHttpResponse response =
                new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, body.retainedDuplicate());
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.APPLICATION_JSON)
                .setInt(HttpHeaderNames.CONTENT_LENGTH, body.readableBytes());
        var unused = context.writeAndFlush(response, context.voidPromise());
    }

    /** Wrk resets its connections when it ends. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        var unused = context.close();
    }
}
