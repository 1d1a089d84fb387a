package dev.muster.discovery.consul;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Registry;
import dev.muster.discovery.consul.internal.ConsulProvider;
import dev.muster.discovery.spi.RegistryUri;
import java.net.http.HttpClient;

/** For an application that already has an HTTP client. */
public final class ConsulRegistries {
    private ConsulRegistries() {}

    /** The registry at a {@code consul://} URI. The client brings its own certificates, and stays open when that closes. */
    public static Registry over(HttpClient client, String uri) {
        return ConsulProvider.open(RegistryUri.parse(uri), requireNonNull(client));
    }
}
