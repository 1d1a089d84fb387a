package dev.muster.discovery.internal;

import dev.muster.discovery.Endpoint;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Which of a registry's addresses to try next. Each server is tried by its name before any is tried by IP address, since a
 * proxy may route by the name, or be the only one that can resolve it. Names are looked up again at each failure.
 * Thread-safe.
 */
public final class AddressRotation {
    private final List<Endpoint> servers;
    private volatile ServerAddress preferred;

    public AddressRotation(List<Endpoint> servers) {
        this.servers = List.copyOf(servers);
        this.preferred = ServerAddress.byName(servers.getFirst());
    }

    /** Where a request goes first. */
    public ServerAddress preferred() {
        return preferred;
    }

    public void prefer(ServerAddress address) {
        preferred = address;
    }

    /** Prefers the address that follows this one. Blocks. */
    public void moveOnFrom(ServerAddress failed) {
        preferred = after(failed).stream().findFirst().orElse(failed);
    }

    /** Every other address, in the order in which to try them. Blocks. */
    public List<ServerAddress> after(ServerAddress failed) {
        List<ServerAddress> ring = new ArrayList<>();
        servers.forEach(server -> ring.add(ServerAddress.byName(server)));
        for (Endpoint server : servers) {
            List<ServerAddress> addresses = new ArrayList<>(ServerAddress.resolve(server));
            if (addresses.size() > 1) {
                // The name stands for the first address, so that one comes last.
                Collections.rotate(addresses, -1);
                ring.addAll(addresses);
            }
        }
        Collections.rotate(ring, -(ring.indexOf(failed) + 1));
        return ring.stream().filter(address -> !address.equals(failed)).toList();
    }
}
