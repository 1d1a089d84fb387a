package dev.muster.hub.server.internal.node;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.ListenerConfigs;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.config.TlsMode;
import dev.muster.node.runtime.TcpTransport;
import dev.muster.node.runtime.UdsTransport;
import dev.muster.node.spi.Transport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Decides which transports the hub's node has, and who can reach it by them. */
public final class NodeTransports {
    static final String SOCKET_KEY = "uds";

    private final Settings settings;
    private final ListenerConfigs listeners;
    private final List<Supplier<Transport>> given;
    private final Set<String> givenKeys = new HashSet<>();

    /** Throws {@link MalformedException} if the given transports and the settings do not agree. Binds nothing. */
    public NodeTransports(Settings settings, ListenerConfigs listeners, List<Supplier<Transport>> given) {
        this.settings = settings;
        this.listeners = listeners;
        this.given = given;
        for (Supplier<Transport> transport : given) {
            String key = transport.get().key();
            if (key.equals("tcp") || key.equals(SOCKET_KEY)) {
                throw new MalformedException("the hub's " + key + " transport is set by its config: use "
                        + (key.equals(SOCKET_KEY) ? "node_socket" : "node_bind_addr, node_port and node_tls"));
            }
            if (!givenKeys.add(key)) {
                throw new MalformedException("the hub's node was given two " + key + " transports");
            }
        }
        if (isOff() && (!given.isEmpty() || namedSocket().isPresent())) {
            throw new MalformedException("node_port is off, so the hub runs no node that could take another transport");
        }
        if (!given.isEmpty() && tcp().mode() == TlsMode.REQUIRED && !settings.get(Setting.INSECURE)) {
            throw new MalformedException("node_tls is required, but anyone could call the hub's node over " + givenKeys
                    + " with no certificate: leave that out, or accept it with insecure");
        }
    }

    ListenerConfig tcp() {
        return listeners.node();
    }

    boolean isOff() {
        return settings.get(Setting.NODE_PORT).isEmpty();
    }

    /** Whether the settings or the program add anything to TCP. */
    boolean hasOthers() {
        return !given.isEmpty() || namedSocket().isPresent();
    }

    /**
     * A node with a Unix socket dials any socket that a registration or a greeting names, and other machines have no other
     * way to reach those. So it has one unasked only if all its callers are on this machine, and none is held to TLS.
     */
    boolean wantsPrivateSocket() {
        boolean allLocal = Hosts.isLoopback(tcp().address())
                && Hosts.isLoopback(listeners.control().address());
        return !settings.isSet(Setting.NODE_SOCKET) && !tcp().isTls() && (allLocal || settings.get(Setting.INSECURE));
    }

    private Optional<Path> namedSocket() {
        return settings.get(Setting.NODE_SOCKET);
    }

    /** Why strangers can call the node, and what to do about it. Empty if they cannot, or if that is accepted. */
    Optional<String> exposure() {
        if (settings.get(Setting.INSECURE)) {
            return Optional.empty();
        }
        if (!given.isEmpty()) {
            return Optional.of("no token guards its transports " + givenKeys + ": leave them out");
        }
        return Hosts.isLoopback(tcp().address()) || tcp().mode() == TlsMode.REQUIRED
                ? Optional.empty()
                : Optional.of("no token guards its port on " + tcp().address()
                        + ": ask for client certificates with --node-tls required (node_tls: required)");
    }

    /** Makes new transports, in order of priority. */
    List<Transport> build(Optional<Path> privateSocket) {
        TcpTransport.Builder tcp = TcpTransport.builder().bind(tcp().address(), tcp().port());
        if (tcp().mode() == TlsMode.REQUIRED) {
            tcp.mutualTls(tcp().tls().context());
        } else if (tcp().mode() == TlsMode.ON) {
            tcp.tls(tcp().tls().context());
        }
        settings.get(Setting.ADVERTISE).ifPresent(tcp::advertise);
        List<Transport> all = new ArrayList<>(List.of(tcp.build()));
        given.forEach(transport -> all.add(transport.get()));
        namedSocket()
                .or(() -> privateSocket)
                .ifPresent(path -> all.add(UdsTransport.builder(path).build()));
        return all;
    }
}
