/** The discovery contract, with what is written once against it. */
module dev.muster.discovery {
    requires transitive org.jspecify;
    requires static com.google.errorprone.annotations;
    requires java.net.http;
    requires org.slf4j;
    requires org.snakeyaml.engine;
    requires tools.jackson.core;

    exports dev.muster.discovery;
    exports dev.muster.discovery.spi;
    exports dev.muster.discovery.internal.backend to
            dev.muster.discovery.consul,
            dev.muster.discovery.etcd,
            dev.muster.discovery.redis;
    exports dev.muster.discovery.internal.concurrent to
            dev.muster.discovery.consul,
            dev.muster.discovery.etcd,
            dev.muster.discovery.redis,
            dev.muster.discovery.testkit,
            dev.muster.hub.client,
            dev.muster.hub.etcd,
            dev.muster.hub.raft,
            dev.muster.hub.protocol,
            dev.muster.hub.server,
            dev.muster.integrations.grpc,
            dev.muster.integrations.spring,
            dev.muster.node.grpc,
            dev.muster.node.quic,
            dev.muster.node.runtime,
            dev.muster.node.ucx,
            dev.muster.node.zmq;
    exports dev.muster.discovery.internal.http to
            dev.muster.discovery.consul,
            dev.muster.hub.client;
    exports dev.muster.discovery.internal.json to
            dev.muster.discovery.consul,
            dev.muster.discovery.etcd,
            dev.muster.hub.client,
            dev.muster.hub.etcd,
            dev.muster.hub.raft,
            dev.muster.hub.protocol,
            dev.muster.hub.server,
            dev.muster.node,
            dev.muster.node.runtime;
    exports dev.muster.discovery.internal.net to
            dev.muster.discovery.consul,
            dev.muster.discovery.etcd,
            dev.muster.discovery.redis,
            dev.muster.hub.client,
            dev.muster.hub.protocol,
            dev.muster.hub.raft,
            dev.muster.hub.server,
            dev.muster.integrations.grpc,
            dev.muster.integrations.spring,
            dev.muster.node,
            dev.muster.node.grpc,
            dev.muster.node.quic,
            dev.muster.node.runtime,
            dev.muster.node.zmq;
    exports dev.muster.discovery.internal.provider to
            dev.muster.discovery.consul,
            dev.muster.discovery.etcd,
            dev.muster.discovery.redis,
            dev.muster.hub.client,
            dev.muster.integrations.grpc,
            dev.muster.integrations.spring,
            dev.muster.node.runtime;
    exports dev.muster.discovery.internal.registry to
            dev.muster.discovery.consul,
            dev.muster.discovery.etcd,
            dev.muster.discovery.redis,
            dev.muster.discovery.testkit,
            dev.muster.hub.client,
            dev.muster.hub.etcd,
            dev.muster.hub.protocol,
            dev.muster.hub.server,
            dev.muster.integrations.grpc,
            dev.muster.integrations.spring,
            dev.muster.node,
            dev.muster.node.grpc,
            dev.muster.node.quic,
            dev.muster.node.runtime,
            dev.muster.node.ucx,
            dev.muster.node.zmq;
    exports dev.muster.discovery.internal.security to
            dev.muster.discovery.consul,
            dev.muster.discovery.etcd,
            dev.muster.discovery.redis,
            dev.muster.hub.client,
            dev.muster.hub.protocol,
            dev.muster.hub.raft,
            dev.muster.hub.server,
            dev.muster.node.runtime;
    exports dev.muster.discovery.internal.text to
            dev.muster.discovery.consul,
            dev.muster.discovery.etcd,
            dev.muster.discovery.redis,
            dev.muster.discovery.testkit,
            dev.muster.hub.client,
            dev.muster.hub.etcd,
            dev.muster.hub.raft,
            dev.muster.hub.protocol,
            dev.muster.hub.server,
            dev.muster.integrations.grpc,
            dev.muster.integrations.spring,
            dev.muster.node,
            dev.muster.node.grpc,
            dev.muster.node.quic,
            dev.muster.node.runtime,
            dev.muster.node.ucx;

    uses dev.muster.discovery.spi.RegistryProvider;

    provides dev.muster.discovery.spi.RegistryProvider with
            dev.muster.discovery.internal.provider.MemoryProvider;
}
