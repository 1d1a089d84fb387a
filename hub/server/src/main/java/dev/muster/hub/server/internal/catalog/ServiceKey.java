package dev.muster.hub.server.internal.catalog;

import dev.muster.hub.protocol.internal.Wire;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Names a service. Services of the same name in different namespaces have nothing in common. */
public record ServiceKey(String namespace, String name) implements Comparable<ServiceKey> {
    public static final String DEFAULT_NAMESPACE = Wire.DEFAULT_NAMESPACE;

    /** A service of the default namespace. */
    public static ServiceKey of(String name) {
        return new ServiceKey(DEFAULT_NAMESPACE, name);
    }

    /** Stands for all of a namespace's services. No service has this name. */
    public static ServiceKey everyIn(String namespace) {
        return new ServiceKey(namespace, "*");
    }

    public ServiceKey inLowerCase() {
        return new ServiceKey(namespace, name.toLowerCase(Locale.ROOT));
    }

    /** Written out, since each lookup needs it, and a record's own goes through method handles. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ServiceKey that && name.equals(that.name) && namespace.equals(that.namespace);
    }

    @Override
    public int hashCode() {
        return 31 * namespace.hashCode() + name.hashCode();
    }

    /** The name alone in the default namespace, and otherwise such as {@code staging/web}. */
    @Override
    public String toString() {
        return namespace.equals(DEFAULT_NAMESPACE) ? name : namespace + "/" + name;
    }

    @Override
    public int compareTo(ServiceKey other) {
        int byNamespace = namespace.compareTo(other.namespace);
        return byNamespace != 0 ? byNamespace : name.compareTo(other.name);
    }
}
