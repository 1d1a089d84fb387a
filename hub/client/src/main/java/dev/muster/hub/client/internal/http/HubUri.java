package dev.muster.hub.client.internal.http;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.provider.UriOptions;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.discovery.spi.ViewCache;
import dev.muster.hub.protocol.internal.Wire;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a {@code hub://} URI says.
 *
 * @param controlPort 0 to ask the hub
 * @param tls null for plain HTTP
 */
public record HubUri(
        List<Endpoint> hosts,
        String namespace,
        int controlPort,
        @Nullable Path tokenFile,
        @Nullable String name,
        @Nullable Tls tls,
        Optional<ViewCache> viewCache) {
    public static HubUri of(RegistryUri uri) {
        List<Endpoint> hosts = uri.hosts(Wire.DEFAULT_PUBLIC_PORT);
        if (!uri.scheme().equals("hub") || hosts.isEmpty()) {
            throw new MalformedException("a hub's URI is hub://HOST, hub://HOST:PORT or hub://HOST:PORT/NAMESPACE");
        }
        if (uri.userInfo().isPresent()) {
            throw new MalformedException("a hub's URI has no user or password: give a token with ?token_file=PATH");
        }
        UriOptions options = new UriOptions(uri, "control", "token_file", "name", UriOptions.CACHE_DIR);
        String control = options.text("control").orElse(null);
        if (control != null && !(control.matches("[1-9][0-9]{0,4}") && Integer.parseInt(control) <= 65_535)) {
            throw new MalformedException("the parameter control must be a port from 1 to 65535");
        }

        String namespace = uri.path().isEmpty()
                ? Wire.DEFAULT_NAMESPACE
                : Wire.checkNamespace(uri.path().substring(1));
        return new HubUri(
                hosts,
                namespace,
                control == null ? 0 : Integer.parseInt(control),
                options.file("token_file"),
                options.text("name").orElse(null),
                options.tls(),
                options.viewCache(namespace, hosts));
    }
}
