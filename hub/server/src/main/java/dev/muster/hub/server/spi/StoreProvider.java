package dev.muster.hub.server.spi;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.spi.RegistryUri;
import java.util.ServiceLoader;

/** Opens the store that a config's {@code store} key names. The hub finds providers with {@link ServiceLoader}. */
public interface StoreProvider {
    /** The scheme of its URIs, in lower case. */
    String scheme();

    /**
     * Returns a store that is live and loaded.
     *
     * @param standby whether to wait, with no limit, while another hub holds the store or it is out of reach
     * @throws MalformedException if the URI is wrong
     * @throws StoreException if the store cannot be had
     */
    HubStore open(RegistryUri uri, boolean standby) throws InterruptedException;
}
