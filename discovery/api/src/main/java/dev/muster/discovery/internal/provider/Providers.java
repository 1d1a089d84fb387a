package dev.muster.discovery.internal.provider;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.spi.RegistryProvider;
import dev.muster.discovery.spi.RegistryUri;
import java.util.Iterator;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.SortedSet;
import java.util.TreeSet;

/** Finds the provider of a scheme. One that cannot be loaded, as when its library is missing, does not affect the others. */
public final class Providers {
    /** A service loader does not promise to move on after a failure. */
    private static final int MAX_PROVIDERS = 256;

    private Providers() {}

    public static Registry open(RegistryUri uri) {
        RegistryProvider provider = find(uri.scheme());
        try {
            return provider.open(uri);
        } catch (LinkageError e) {
            throw new IllegalStateException(
                    "the backend for " + uri.scheme() + " needs a library that is missing or too old: " + explain(e),
                    e);
        }
    }

    private static RegistryProvider find(String scheme) {
        SortedSet<String> known = new TreeSet<>();
        SortedSet<String> failures = new TreeSet<>();
        // In a Spring Boot jar, a thread of the common pool has a context class loader that sees none of the
        // application's classes.
        for (ServiceLoader<RegistryProvider> loader : List.of(
                ServiceLoader.load(RegistryProvider.class),
                ServiceLoader.load(RegistryProvider.class, Providers.class.getClassLoader()))) {
            Iterator<RegistryProvider> providers = loader.iterator();
            for (int i = 0; i < MAX_PROVIDERS; i++) {
                try {
                    if (!providers.hasNext()) {
                        break;
                    }
                    RegistryProvider provider = providers.next();
                    if (provider.schemes().contains(scheme)) {
                        return provider;
                    }
                    known.addAll(provider.schemes());
                } catch (ServiceConfigurationError | LinkageError e) {
                    failures.add(explain(e));
                }
            }
        }
        throw new MalformedException("no backend for the scheme " + Text.quote(scheme) + ": use one of " + known
                + ", or add that backend's module to the class path"
                + (failures.isEmpty()
                        ? ""
                        : ". These did not load, so a library may be missing or too old: "
                                + String.join("; ", failures)));
    }

    private static String explain(Error failure) {
        return Text.escape(failure + (failure.getCause() == null ? "" : " (" + failure.getCause() + ")"));
    }
}
