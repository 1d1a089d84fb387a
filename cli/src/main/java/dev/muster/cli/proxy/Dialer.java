package dev.muster.cli.proxy;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.NoEndpointException;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Selection;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.discovery.internal.text.Text;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.NetUtil;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Picks an endpoint and connects to it. Until a connection is made nothing has been sent, so a failure moves on to another. */
final class Dialer {
    private static final Logger LOG = LoggerFactory.getLogger(Dialer.class);
    private static final LogThrottle FAILURES = new LogThrottle();
    private static final int MAX_TRIES = 16;

    private final Selection endpoints;
    private final ProxySettings settings;
    private final ChannelFactory<Channel> sockets;

    /** Hears, on its event loop, how a dial ended. */
    interface Caller {
        boolean isWaiting();

        /** An open connection to use in place of a new one. */
        @Nullable
        Channel idleConnectionTo(Endpoint endpoint);

        /** The caller now owns both. */
        void connected(Pick pick, Channel upstream);

        void foundNobody(String why);
    }

    Dialer(Selection endpoints, ProxySettings settings, ChannelFactory<Channel> sockets) {
        this.endpoints = endpoints;
        this.settings = settings;
        this.sockets = sockets;
    }

    /** @param key null to pick by the policy */
    void dial(EventLoop loop, @Nullable String key, Caller caller) {
        new Dial(loop, key, caller).pickFrom(endpoints);
    }

    boolean usesTls(Endpoint endpoint) {
        return settings.tls().always()
                || (!settings.tcp() && Boolean.parseBoolean(endpoint.metadata().get("secure")));
    }

    private final class Dial {
        private final EventLoop loop;
        private final @Nullable String key;
        private final Caller caller;
        private Selection untried = endpoints;
        private @Nullable String lastFailure;
        private int tries;

        Dial(EventLoop loop, @Nullable String key, Caller caller) {
            this.loop = loop;
            this.key = key;
            this.caller = caller;
        }

        void pickFrom(Selection selection) {
            untried = selection;
            Pick pick;
            try {
                pick = selection.pick(key);
            } catch (NoEndpointException nobody) {
                caller.foundNobody(requireNonNullElse(lastFailure, Text.describe(nobody)));
                return;
            }
            Channel idle = caller.idleConnectionTo(pick.endpoint());
            if (idle != null) {
                caller.connected(pick, idle);
            } else {
                lookUp(pick);
            }
        }

        private void lookUp(Pick pick) {
            String host = pick.endpoint().host();
            InetAddress literal = host.contains("%") ? null : NetUtil.createInetAddressFromIpAddressString(host);
            if (literal != null) {
                connect(pick, List.of(literal));
                return;
            }
            var unused = CompletableFuture.supplyAsync(() -> addressesOf(host), Thread::startVirtualThread)
                    .orTimeout(settings.connectTimeout().toMillis(), MILLISECONDS)
                    .whenCompleteAsync(
                            (addresses, failure) -> {
                                if (failure == null) {
                                    connect(pick, addresses);
                                } else {
                                    failed(pick, failure);
                                }
                            },
                            loop);
        }

        private static List<InetAddress> addressesOf(String host) {
            try {
                return List.of(InetAddress.getAllByName(host));
            } catch (UnknownHostException e) {
                throw new UncheckedIOException(e);
            }
        }

        private void connect(Pick pick, List<InetAddress> addresses) {
            Channel socket;
            try {
                socket = sockets.newChannel();
            } catch (RuntimeException noDescriptor) {
                // This is not the endpoint's fault. Left to Netty, the failure would also come on another thread.
                pick.close();
                caller.foundNobody(
                        "the proxy cannot open a connection: " + Text.describe(Tasks.rootCause(noDescriptor)));
                return;
            }
            ChannelFuture connecting = new Bootstrap()
                    .group(loop)
                    .channelFactory((ChannelFactory<Channel>) () -> socket)
                    .option(
                            ChannelOption.CONNECT_TIMEOUT_MILLIS,
                            Math.toIntExact(settings.connectTimeout().toMillis()))
                    .option(ChannelOption.SO_KEEPALIVE, true)
                    .handler(new ChannelInitializer<>() {
                        @Override
                        protected void initChannel(Channel upstream) {}
                    })
                    .connect(addresses.getFirst(), pick.endpoint().port());
            connecting.addListener(result -> {
                if (result.isSuccess()) {
                    secure(pick, connecting.channel());
                } else if (addresses.size() > 1) {
                    connect(pick, addresses.subList(1, addresses.size()));
                } else {
                    failed(pick, result.cause());
                }
            });
        }

        private void secure(Pick pick, Channel upstream) {
            if (!usesTls(pick.endpoint())) {
                caller.connected(pick, upstream);
                return;
            }
            SslHandler tls = settings.tls().handlerFor(pick.endpoint());
            tls.setHandshakeTimeoutMillis(settings.connectTimeout().toMillis());
            ChannelHandler quiet = new ChannelInboundHandlerAdapter() {
                @Override
                public void exceptionCaught(ChannelHandlerContext context, Throwable toldByTheHandshake) {}
            };
            tls.handshakeFuture().addListener(handshake -> {
                if (handshake.isSuccess()) {
                    upstream.pipeline().remove(quiet);
                    caller.connected(pick, upstream);
                } else {
                    Channels.reset(upstream);
                    failed(pick, handshake.cause());
                }
            });
            upstream.pipeline().addLast(quiet).addFirst(tls);
        }

        private void failed(Pick pick, Throwable cause) {
            Endpoint endpoint = pick.endpoint();
            pick.reportUnreachable();
            pick.close();
            String why = endpoint.address() + ": " + Text.describe(Tasks.rootCause(cause));
            LOG.atLevel(FAILURES.level()).log("Cannot connect to {}", why);
            lastFailure = "no endpoint can be reached; the last one tried was " + why;
            if (++tries == MAX_TRIES || !caller.isWaiting()) {
                caller.foundNobody(lastFailure);
            } else {
                pickFrom(untried.excluding(other -> other.id().equals(endpoint.id())));
            }
        }
    }
}
