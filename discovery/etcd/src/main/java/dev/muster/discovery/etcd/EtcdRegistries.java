package dev.muster.discovery.etcd;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Registry;
import dev.muster.discovery.etcd.internal.Etcd;
import dev.muster.discovery.etcd.internal.EtcdBackend;
import dev.muster.discovery.etcd.internal.EtcdUri;
import dev.muster.discovery.internal.backend.BackendRegistry;
import io.etcd.jetcd.Client;

/** For an application that already has a jetcd client. */
public final class EtcdRegistries {
    private EtcdRegistries() {}

    /**
     * A registry under a prefix such as {@code /muster}. The client stays open when it closes. Finding a healthy member is
     * left to the client, so give it a short keep-alive.
     */
    public static Registry over(Client client, String prefix) {
        return new BackendRegistry(
                new EtcdBackend(new Etcd(requireNonNull(client), EtcdUri.DEFAULT_TIMEOUT), EtcdUri.prefixOf(prefix)));
    }
}
