package dev.muster.node.runtime.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Advertising;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.Nic;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.internal.AddressCodec;
import dev.muster.node.internal.ListenAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Where a transport listens on IP, and what it tells peers. Immutable. */
public record IpListener(InetSocketAddress bind, Advertising advertising) {
    /** A free port of every interface. */
    public static final IpListener ANYWHERE = new IpListener(new InetSocketAddress(0), new Advertising(null, 0, null));

    private static final Logger LOG = LoggerFactory.getLogger(IpListener.class);

    public IpListener boundTo(String address, int port) {
        Rules.checkPort(port);
        InetAddress ip = Hosts.literal(address)
                .orElseThrow(() -> new MalformedException("cannot bind " + Text.quote(Text.withoutSecrets(address))
                        + ": give an IP address, with no port or brackets"));
        return new IpListener(new InetSocketAddress(ip, port), advertising);
    }

    /** {@code HOST} or {@code HOST:PORT}. */
    public IpListener advertising(String address) {
        boolean hasPort = address.contains(":") && Hosts.literal(address).isEmpty();
        Endpoint given = hasPort ? Endpoint.parse(address) : Endpoint.of(address, 0);
        String host = Hosts.check(given.host());
        if (Hosts.isWildcard(host) || (hasPort && given.port() == 0)) {
            throw new MalformedException(
                    "cannot advertise " + address + ": peers can dial neither a wildcard nor port 0");
        }
        return new IpListener(bind, new Advertising(withoutNeedlessZone(host), given.port(), advertising.network()));
    }

    /** A zone names an interface of this machine, and Rust parses none. Only a link-local address is useless without it. */
    private static String withoutNeedlessZone(String host) {
        return Hosts.literal(host)
                .filter(ip -> !ip.isLinkLocalAddress())
                .map(ip -> Hosts.canonical(ip.getHostAddress()))
                .orElse(host);
    }

    public IpListener advertisingNetwork(String interfaceOrCidr) {
        return new IpListener(
                bind, new Advertising(advertising.host(), advertising.port(), requireNonNull(interfaceOrCidr)));
    }

    public ListenAddress advertised(int boundPort) throws IOException {
        Advertising.Choice choice = advertising.choose(bind.getAddress(), boundPort, Nic::ofThisMachine);
        Endpoint chosen = choice.endpoint();
        // The bind address itself is no choice, and not worth a line.
        boolean isBindAddress = Hosts.literal(chosen.host()).equals(Optional.of(bind.getAddress()));
        LOG.atLevel(isBindAddress ? Level.DEBUG : Level.INFO)
                .log("Advertising {}: {}", chosen.address(), choice.reason());
        return ListenAddress.of(chosen.host(), chosen.port());
    }

    /** An entry that is a list of addresses. Those are IP literals, so a name takes the text form. */
    public byte[] entry(String scheme, int boundPort) throws IOException {
        ListenAddress chosen = advertised(boundPort);
        return Hosts.literal(chosen.ip()).isEmpty()
                ? (scheme + "://" + Hosts.address(chosen.ip(), chosen.port())).getBytes(UTF_8)
                : AddressCodec.encodeListenAddresses(List.of(chosen));
    }

    public IOException cannotListen(Throwable cause) {
        return cannotListen(bind, cause);
    }

    public static IOException cannotListen(SocketAddress address, Throwable cause) {
        return new IOException("cannot listen on " + describe(address) + ": " + Text.describe(cause), cause);
    }

    public static IOException cannotConnect(SocketAddress remote, Throwable cause) {
        return new IOException("cannot connect to " + describe(remote) + ": " + Text.describe(cause), cause);
    }

    /** With both the name and the IP address, if it has a name. */
    private static String describe(SocketAddress address) {
        if (!(address instanceof InetSocketAddress inet)) {
            return address.toString();
        }
        String ip = Hosts.canonical(inet.getAddress().getHostAddress());
        return Hosts.literal(inet.getHostString()).isPresent()
                ? Hosts.address(ip, inet.getPort())
                : Hosts.address(inet.getHostString(), inet.getPort()) + " (" + ip + ")";
    }
}
