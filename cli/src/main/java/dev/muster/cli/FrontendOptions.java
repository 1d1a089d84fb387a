package dev.muster.cli;

import static dev.muster.cli.ServeCommand.override;

import dev.muster.hub.server.HubConfig;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The ports on which a hub speaks other registries' protocols. */
final class FrontendOptions {
    @Option(
            names = "--xds-port",
            paramLabel = "N",
            description = "Serves xDS, for gRPC in any language and Envoy (MUSTER_XDS_PORT).")
    @Nullable
    String xdsPort;

    @Option(
            names = "--dns-port",
            paramLabel = "N",
            description = "Answers DNS for .muster and .consul (MUSTER_DNS_PORT).")
    @Nullable
    String dnsPort;

    @Option(
            names = "--consul-port",
            paramLabel = "N",
            description = "Serves Consul's HTTP API for services (MUSTER_CONSUL_PORT).")
    @Nullable
    String consulPort;

    @Option(names = "--eureka-port", paramLabel = "N", description = "Serves Eureka's REST API (MUSTER_EUREKA_PORT).")
    @Nullable
    String eurekaPort;

    @Option(
            names = "--frontend-bind",
            paramLabel = "IP",
            description = "Where those four listen, in place of --bind (MUSTER_FRONTEND_BIND).")
    @Nullable
    String bind;

    @Option(
            names = "--frontend-tls",
            paramLabel = "MODE",
            description = "TLS on all but DNS: off, on, optional or required (MUSTER_FRONTEND_TLS).")
    @Nullable
    String tls;

    @Option(
            names = "--dns-namespaces",
            paramLabel = "NAME,...",
            description = "The namespaces that anyone may look up by DNS (MUSTER_DNS_NAMESPACES).")
    @Nullable
    String dnsNamespaces;

    HubConfig applyTo(HubConfig base) {
        HubConfig config = override(base, "xds_port", "--xds-port", xdsPort);
        config = override(config, "dns_port", "--dns-port", dnsPort);
        config = override(config, "consul_port", "--consul-port", consulPort);
        config = override(config, "eureka_port", "--eureka-port", eurekaPort);
        config = override(config, "frontend_bind_addr", "--frontend-bind", bind);
        config = override(config, "frontend_tls", "--frontend-tls", tls);
        return override(config, "dns_namespaces", "--dns-namespaces", dnsNamespaces);
    }
}
