package dev.muster.hub.server.internal.catalog;

import dev.muster.hub.protocol.internal.Wire;

/** Names a service. Services of the same name in different namespaces have nothing in common. */
public record ServiceKey(String namespace, String name) implements Comparable<ServiceKey> {
    public static final String DEFAULT_NAMESPACE = Wire.DEFAULT_NAMESPACE;

    /** A service of the default namespace. */
    public static ServiceKey of(String name) {
        return new ServiceKey(DEFAULT_NAMESPACE, name);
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
