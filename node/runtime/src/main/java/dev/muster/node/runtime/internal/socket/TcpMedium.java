package dev.muster.node.runtime.internal.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Advertising;
import dev.muster.discovery.internal.Hosts;
import dev.muster.discovery.internal.Nic;
import dev.muster.node.internal.AddressCodec;
import dev.muster.node.internal.ListenAddress;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** TCP, in plain text or TLS. */
public record TcpMedium(
        InetSocketAddress bind,
        Advertising advertising,
        @Nullable SSLContext tls,
        boolean mutual) implements Medium {
    private static final Logger LOG = LoggerFactory.getLogger(TcpMedium.class);

    @Override
    public String key() {
        return "tcp";
    }

    @Override
    public ServerChannel newListener(boolean epoll) {
        return epoll ? new EpollServerSocketChannel() : new NioServerSocketChannel();
    }

    @Override
    public Channel newSocket(boolean epoll) {
        Channel socket = epoll ? new EpollSocketChannel() : new NioSocketChannel();
        socket.config().setOption(ChannelOption.SO_KEEPALIVE, true);
        return socket;
    }

    @Override
    public SocketAddress bindAddress(boolean epoll) {
        return bind;
    }

    @Override
    public byte[] entry(SocketAddress bound) throws IOException {
        Advertising.Choice choice =
                advertising.choose(bind.getAddress(), ((InetSocketAddress) bound).getPort(), Nic::ofThisMachine);
        Endpoint chosen = choice.endpoint();
        // The bind address itself is no choice, and not worth a line.
        LOG.atLevel(chosen.host().equals(bind.getAddress().getHostAddress()) ? Level.DEBUG : Level.INFO)
                .log("Advertising {}: {}", chosen.address(), choice.reason());
        // A list's addresses are IP literals; Rust takes a name only in the text form.
        return Hosts.literal(chosen.host()).isEmpty()
                ? ("tcp://" + chosen.address()).getBytes(UTF_8)
                : AddressCodec.encodeListenAddresses(List.of(new ListenAddress(
                        "", chosen.host(), chosen.port(), chosen.host().contains(":") ? 128 : 32, null)));
    }

    @Override
    public boolean canReach(byte[] entry) {
        return !dialable(entry).isEmpty();
    }

    private static List<ListenAddress> dialable(byte[] entry) {
        try {
            return AddressCodec.decodeListenAddresses(entry).stream()
                    .filter(listen ->
                            listen.port() != 0 && Hosts.isValid(listen.ip()) && !Hosts.isWildcard(listen.ip()))
                    .toList();
        } catch (MalformedException unreadable) {
            return List.of();
        }
    }

    /** The peer's address that shares a subnet with this machine, else its first beyond loopback, else its first. */
    static ListenAddress nearest(List<ListenAddress> offered, List<Nic> own) {
        Predicate<ListenAddress> shared = listen -> Hosts.literal(listen.ip())
                .filter(ip -> own.stream().anyMatch(nic -> nic.isIn(ip, listen.prefixLength())))
                .isPresent();
        return offered.stream()
                .min(Comparator.comparingInt(listen -> Hosts.isLoopback(listen.ip()) ? 2 : shared.test(listen) ? 0 : 1))
                .orElseThrow();
    }

    @Override
    public SocketAddress remote(byte[] entry, boolean epoll) throws IOException {
        List<ListenAddress> offered = dialable(entry);
        ListenAddress chosen = offered.size() == 1 ? offered.getFirst() : nearest(offered, Nic.ofThisMachine());
        InetSocketAddress address = new InetSocketAddress(chosen.ip(), chosen.port());
        if (address.isUnresolved()) {
            throw new UnknownHostException("unknown host " + chosen.ip());
        }
        return address;
    }

    @Override
    public @Nullable SslHandler secure(@Nullable SocketAddress remote) {
        if (tls == null) {
            return null;
        }
        SSLEngine engine;
        if (remote instanceof InetSocketAddress peer) {
            engine = tls.createSSLEngine(peer.getHostString(), peer.getPort());
            engine.setUseClientMode(true);
            engine.setSSLParameters(checkingHost(engine.getSSLParameters()));
        } else {
            engine = tls.createSSLEngine();
            engine.setUseClientMode(false);
            engine.setNeedClientAuth(mutual);
        }
        return new SslHandler(engine);
    }

    /** As {@link #secure(SocketAddress)}, for a blocking socket. Without TLS, the socket itself. */
    Socket secure(Socket socket, @Nullable InetSocketAddress remote) throws IOException {
        if (tls == null) {
            return socket;
        }
        SSLSocket secured;
        if (remote != null) {
            secured = (SSLSocket)
                    tls.getSocketFactory().createSocket(socket, remote.getHostString(), remote.getPort(), true);
            secured.setSSLParameters(checkingHost(secured.getSSLParameters()));
        } else {
            secured = (SSLSocket) tls.getSocketFactory().createSocket(socket, null, true);
            secured.setNeedClientAuth(mutual);
        }
        return secured;
    }

    private static SSLParameters checkingHost(SSLParameters parameters) {
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        return parameters;
    }
}
