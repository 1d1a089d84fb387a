package dev.muster.frontends.xds.internal;

import java.util.Optional;
import java.util.stream.Stream;

/** The types that are served, in the order in which xDS wants their updates sent. */
enum ResourceType {
    CLUSTER("cluster.v3.Cluster"),
    ASSIGNMENT("endpoint.v3.ClusterLoadAssignment"),
    LISTENER("listener.v3.Listener"),
    ROUTE("route.v3.RouteConfiguration");

    final String url;

    ResourceType(String name) {
        this.url = "type.googleapis.com/envoy.config." + name;
    }

    static Optional<ResourceType> of(String url) {
        return Stream.of(values()).filter(type -> type.url.equals(url)).findAny();
    }

    /** Whether a response must hold all that is subscribed, since the client deletes what it lacks. */
    boolean isSentWhole() {
        return this == CLUSTER || this == LISTENER;
    }
}
