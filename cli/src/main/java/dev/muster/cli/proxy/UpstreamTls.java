package dev.muster.cli.proxy;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.net.Hosts;
import io.netty.handler.ssl.SslHandler;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/**
 * TLS to providers.
 *
 * @param always whether it is used for every endpoint, and not only for HTTP to those whose metadata has {@code secure=true}
 * @param serverName the name that certificates must have, in place of each endpoint's host
 */
public record UpstreamTls(
        SSLContext context, boolean always, @Nullable String serverName) {
    SslHandler handlerFor(Endpoint endpoint) {
        String name = Hosts.withoutDot(requireNonNullElse(serverName, endpoint.host()));
        SSLEngine engine = context.createSSLEngine(name, endpoint.port());
        engine.setUseClientMode(true);
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        engine.setSSLParameters(parameters);
        return new SslHandler(engine);
    }
}
