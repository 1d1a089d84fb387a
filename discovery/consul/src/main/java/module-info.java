/** Discovery on Consul. */
module dev.muster.discovery.consul {
    requires transitive dev.muster.discovery;
    requires transitive java.net.http;
    requires org.slf4j;

    exports dev.muster.discovery.consul;

    provides dev.muster.discovery.spi.RegistryProvider with
            dev.muster.discovery.consul.internal.ConsulProvider;
}
