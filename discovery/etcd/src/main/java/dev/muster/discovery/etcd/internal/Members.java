package dev.muster.discovery.etcd.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.ServerAddress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Goes round every address of every member that a URI names. A name is resolved again each time that it is dialled. */
final class Members {
    private final List<Endpoint> named;
    private final Map<Endpoint, Integer> addressCounts = new ConcurrentHashMap<>();

    /** The addresses of the current name that this round has been to. */
    private final Set<ServerAddress> dialled = new HashSet<>();

    private int current;

    Members(List<Endpoint> named) {
        this.named = named;
    }

    /** How many addresses a round has, as far as is known. */
    int count() {
        return named.stream()
                .mapToInt(member -> addressCounts.getOrDefault(member, 1))
                .sum();
    }

    /** May block on DNS, and is for one thread at a time. Throws an {@link EtcdFailure} if no name has an address. */
    ServerAddress next() {
        Map<Endpoint, List<ServerAddress>> resolved = new HashMap<>();
        for (int step = 0; step <= named.size(); step++) {
            Endpoint member = named.get(current);
            List<ServerAddress> addresses = resolved.computeIfAbsent(member, ServerAddress::resolve);
            addressCounts.put(member, Math.max(1, addresses.size()));
            for (ServerAddress address : addresses) {
                if (dialled.add(address)) {
                    return address;
                }
            }
            // Moving on comes before the check for an interrupt,
            // so that impatient callers get past a name whose lookup hangs.
            dialled.clear();
            current = (current + 1) % named.size();
            if (Thread.interrupted()) {
                throw Tasks.interrupted(new InterruptedException());
            }
        }
        String names = named.stream().map(Endpoint::address).collect(Collectors.joining(","));
        throw new EtcdFailure(
                EtcdFailure.Kind.UNREACHABLE, "etcd at " + names + " is out of reach: no name resolves", null);
    }
}
