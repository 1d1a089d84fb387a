/** The discovery contract, with what is written once against it. */
module dev.muster.discovery {
    requires transitive org.jspecify;
    requires java.net.http;
    requires org.slf4j;
    requires org.snakeyaml.engine;
    requires tools.jackson.core;

    exports dev.muster.discovery;
    exports dev.muster.discovery.spi;
    exports dev.muster.discovery.internal to
            dev.muster.discovery.testkit,
            dev.muster.discovery.etcd,
            dev.muster.discovery.redis,
            dev.muster.discovery.consul,
            dev.muster.node,
            dev.muster.integrations.grpc,
            dev.muster.integrations.spring,
            dev.muster.integrations.micrometer,
            dev.muster.node.runtime,
            dev.muster.node.quic,
            dev.muster.node.grpc,
            dev.muster.node.zmq,
            dev.muster.node.ucx,
            dev.muster.hub.protocol,
            dev.muster.hub.client,
            dev.muster.hub.server,
            dev.muster.hub.etcd;

    uses dev.muster.discovery.spi.RegistryProvider;

    provides dev.muster.discovery.spi.RegistryProvider with
            dev.muster.discovery.internal.MemoryProvider;
}
