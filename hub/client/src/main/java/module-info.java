/** The hub's client, and the {@code hub://} backend. */
module dev.muster.hub.client {
    requires transitive dev.muster.hub.protocol;
    requires transitive java.net.http;
    requires org.slf4j;

    exports dev.muster.hub.client;

    provides dev.muster.discovery.spi.RegistryProvider with
            dev.muster.hub.client.internal.HubProvider;
}
