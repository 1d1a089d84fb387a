/** The hub. */
module dev.muster.hub.server {
    requires transitive dev.muster.hub.protocol;
    requires dev.muster.integrations.micrometer;
    requires dev.muster.node.runtime;
    requires io.netty.buffer;
    requires io.netty.codec;
    requires io.netty.codec.http;
    requires io.netty.common;
    requires io.netty.handler;
    requires io.netty.transport;
    requires io.netty.transport.classes.epoll;
    requires micrometer.registry.prometheus;
    requires org.slf4j;
    requires org.snakeyaml.engine;
    requires tools.jackson.databind;
    requires tools.jackson.dataformat.yaml;

    exports dev.muster.hub.server;
    exports dev.muster.hub.server.spi;
    exports dev.muster.hub.server.internal.store to
            dev.muster.hub.etcd,
            dev.muster.hub.raft;
    exports dev.muster.hub.server.internal.callers to
            dev.muster.hub.raft;
    exports dev.muster.hub.server.internal.catalog to
            dev.muster.hub.raft;
    exports dev.muster.hub.server.internal.cluster to
            dev.muster.hub.raft;
    exports dev.muster.hub.server.internal.config to
            dev.muster.hub.raft;
    exports dev.muster.hub.server.internal.history to
            dev.muster.hub.raft;
    exports dev.muster.hub.server.internal.limits to
            dev.muster.hub.raft;

    uses dev.muster.hub.server.internal.cluster.ReplicatedStore.Provider;
    uses dev.muster.hub.server.internal.frontend.Frontend.Provider;
    uses dev.muster.hub.server.spi.StoreProvider;
}
