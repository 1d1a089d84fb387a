package dev.muster.frontends.xds.internal;

import com.google.protobuf.UInt32Value;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.frontend.Mapping;
import io.envoyproxy.envoy.config.core.v3.Address;
import io.envoyproxy.envoy.config.core.v3.Locality;
import io.envoyproxy.envoy.config.core.v3.SocketAddress;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.endpoint.v3.Endpoint;
import io.envoyproxy.envoy.config.endpoint.v3.LbEndpoint;
import io.envoyproxy.envoy.config.endpoint.v3.LocalityLbEndpoints;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * A service's endpoints as an assignment. gRPC weighs localities and ignores the weights of endpoints, and Envoy by default does
 * the opposite. So each zone has a locality for each weight, which weighs as much as its endpoints together. A client refuses a
 * whole assignment for one host name, one weight of 0 or one address that is there twice, so none of those is sent.
 */
final class Assignments {
    private Assignments() {}

    private record Socket(String ip, int port) {}

    private record Group(String zone, int weight) {}

    /** The hosts that must be looked up. */
    static List<String> hostNames(ServiceSnapshot snapshot) {
        return snapshot.members().stream()
                .filter(member ->
                        Mapping.isCallable(member) && Mapping.ipOf(member).isEmpty())
                .map(member -> member.endpoint().host())
                .distinct()
                .toList();
    }

    /** The client's own zone comes first, and the others take over when it has no endpoint that works. */
    static ClusterLoadAssignment of(
            String name, List<Member> members, String ownZone, Function<String, Optional<String>> lookUp) {
        Map<Socket, Group> sockets = new LinkedHashMap<>();
        members.stream()
                .filter(Mapping::isCallable)
                .forEach(member -> Mapping.ipOf(member)
                        .map(ip -> Hosts.canonical(ip.getHostAddress()))
                        .or(() -> lookUp.apply(member.endpoint().host()))
                        .filter(ip -> !ip.contains("%"))
                        .ifPresent(ip -> sockets.merge(
                                new Socket(ip, member.endpoint().port()),
                                new Group(
                                        member.endpoint().metadata().getOrDefault("zone", ""),
                                        member.endpoint().weight()),
                                (first, second) -> new Group(first.zone, first.weight + second.weight))));
        Map<Group, List<Socket>> groups =
                new TreeMap<>(Comparator.comparing(Group::zone).thenComparingInt(Group::weight));
        sockets.forEach((socket, group) ->
                groups.computeIfAbsent(group, absent -> new ArrayList<>()).add(socket));
        boolean hasOwn = !ownZone.isEmpty() && groups.keySet().stream().anyMatch(group -> group.zone.equals(ownZone));
        ClusterLoadAssignment.Builder assignment =
                ClusterLoadAssignment.newBuilder().setClusterName(name);
        groups.forEach((group, each) -> assignment.addEndpoints(
                locality(group, each).setPriority(hasOwn && !group.zone.equals(ownZone) ? 1 : 0)));
        return assignment.build();
    }

    private static LocalityLbEndpoints.Builder locality(Group group, List<Socket> sockets) {
        LocalityLbEndpoints.Builder locality = LocalityLbEndpoints.newBuilder()
                .setLocality(Locality.newBuilder().setZone(group.zone).setSubZone("weight-" + group.weight))
                .setLoadBalancingWeight(UInt32Value.of(group.weight * sockets.size()));
        for (Socket socket : sockets) {
            Address.Builder address = Address.newBuilder()
                    .setSocketAddress(
                            SocketAddress.newBuilder().setAddress(socket.ip).setPortValue(socket.port));
            locality.addLbEndpoints(LbEndpoint.newBuilder()
                    .setEndpoint(Endpoint.newBuilder().setAddress(address))
                    .setLoadBalancingWeight(UInt32Value.of(group.weight)));
        }
        return locality;
    }
}
