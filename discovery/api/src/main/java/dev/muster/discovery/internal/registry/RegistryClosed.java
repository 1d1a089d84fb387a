package dev.muster.discovery.internal.registry;

import dev.muster.discovery.RegistryException;

/** The application has closed its registry, so trying again is of no use. */
public final class RegistryClosed extends RegistryException {
    public RegistryClosed() {
        super("the registry is closed");
    }
}
