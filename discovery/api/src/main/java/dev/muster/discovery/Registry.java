package dev.muster.discovery;

import dev.muster.discovery.internal.provider.Providers;
import dev.muster.discovery.spi.RegistryProvider;
import dev.muster.discovery.spi.RegistryUri;
import java.util.List;

/** A backend: both halves of the contract over one connection. Thread-safe. */
public interface Registry extends Registrar, Discovery, AutoCloseable {
    /**
     * Opens the registry at a URI such as {@code hub://localhost} or {@code memory:}, with the {@link RegistryProvider}
     * on the class path that has its scheme. The registry need not be up yet.
     *
     * @throws MalformedException if the URI is malformed, or has an unknown scheme or parameter
     * @throws IllegalStateException if the backend's client library is missing or too old
     */
    static Registry open(String uri) {
        return Providers.open(RegistryUri.parse(uri));
    }

    /** The names of the services that have an endpoint, sorted. */
    List<String> services();

    /**
     * Ends every watch and frees the connection; later calls throw {@link RegistryException}. Leases are left to lapse, so
     * close each {@link Hold} first.
     */
    @Override
    void close();
}
