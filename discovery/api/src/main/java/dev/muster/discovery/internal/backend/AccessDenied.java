package dev.muster.discovery.internal.backend;

import dev.muster.discovery.RegistryException;
import org.jspecify.annotations.Nullable;

/** A backend's server does not accept this client's secret, or gives it too few rights. Nothing was listed. */
public final class AccessDenied extends RegistryException {
    public AccessDenied(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    @Override
    public boolean isRefusal() {
        return true;
    }
}
