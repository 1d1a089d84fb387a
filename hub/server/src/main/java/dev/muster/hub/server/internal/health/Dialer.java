package dev.muster.hub.server.internal.health;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/** Connects to whichever of a server's addresses accepts, and never through a proxy. Thread-safe. */
public final class Dialer {
    /** Gives the addresses to try, which are IP addresses. */
    public interface Resolver {
        List<ServerAddress> resolve(Endpoint server) throws IOException;
    }

    private final Endpoint server;
    private final Resolver resolver;
    private volatile String lastAccepted = "";

    public Dialer(Endpoint server, Resolver resolver) {
        this.resolver = resolver;
        this.server = server;
    }

    public Socket connect(Deadline deadline) throws IOException {
        List<ServerAddress> addresses = new ArrayList<>(resolver.resolve(server));
        if (addresses.isEmpty()) {
            throw new IOException("the name " + server.host() + " does not resolve");
        }
        addresses.sort(Comparator.comparing(address -> !address.host().equals(lastAccepted)));
        // Sorted, so that the reason does not change with the order of a name's addresses.
        Set<String> reasons = new TreeSet<>();
        for (int i = 0; i < addresses.size(); i++) {
            ServerAddress address = addresses.get(i);
            Socket socket = new Socket(Proxy.NO_PROXY);
            try {
                // An address that is silent leaves time for the others.
                socket.connect(address.socketAddress(), Math.max(1, millisLeft(deadline) / (addresses.size() - i)));
                lastAccepted = address.host();
                return socket;
            } catch (IOException e) {
                socket.close();
                String reason = e instanceof SocketTimeoutException
                        ? "connection timed out"
                        : Text.describe(e).toLowerCase(Locale.ROOT);
                reasons.add(address.host().equals(server.host()) ? reason : reason + " at " + address.host());
            }
        }
        throw new IOException(String.join(", ", reasons));
    }

    /** As a socket's timeout, for which 0 would mean none. */
    static int millisLeft(Deadline deadline) {
        return Math.clamp(deadline.remaining().toMillis(), 1, Integer.MAX_VALUE);
    }
}
