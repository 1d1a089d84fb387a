package dev.muster.tests.torture;

import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Ports;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The ways between the members of a cluster. They know each other by name, and each has a hosts file of its own that leads
 * those names to proxies. So each direction between two members can be cut alone. Closing the links closes the proxies.
 */
final class ClusterNetwork {
    private final List<Integer> ports;
    private final Map<Route, FaultProxy> proxies = new HashMap<>();

    /** The connections that one member opens to another. */
    record Route(int from, int to) {
        boolean touches(int member) {
            return from == member || to == member;
        }

        private String alias() {
            return from == to ? "127.0.0.1" : "127.0." + (10 + from) + "." + (1 + to);
        }
    }

    ClusterNetwork(int size) {
        ports = Stream.generate(Ports::free).limit(size).toList();
        for (int from = 0; from < size; from++) {
            for (int to = 0; to < size; to++) {
                if (from != to) {
                    Route route = new Route(from, to);
                    InetAddress alias = new InetSocketAddress(route.alias(), 0).getAddress();
                    proxies.put(route, new FaultProxy(alias, ports.get(to), ports.get(to)));
                }
            }
        }
    }

    private static String host(int member) {
        return "hub" + member + ".test";
    }

    /** Where every member finds this one's cluster port. */
    String address(int member) {
        return host(member) + ":" + ports.get(member);
    }

    /** The text of a member's hosts file. */
    String hostsOf(int member) {
        return IntStream.range(0, ports.size())
                .mapToObj(to -> new Route(member, to).alias() + " " + host(to) + "\n")
                .collect(Collectors.joining("", "127.0.0.1 localhost\n", ""));
    }

    Links links(Predicate<Route> wanted) {
        return new Links(
                proxies.keySet().stream().filter(wanted).map(proxies::get).toList());
    }
}
