package dev.muster.discovery.spi;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import java.util.Set;

/** Opens one kind of registry. Found through {@link java.util.ServiceLoader}. */
public interface RegistryProvider {
    /** The URI schemes of this backend, in lower case. */
    Set<String> schemes();

    /**
     * Opens a registry without waiting for it to answer.
     *
     * @throws MalformedException if the URI has any part that this backend does not understand
     */
    Registry open(RegistryUri uri);
}
