package dev.muster.hub.etcd;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.hub.etcd.internal.EtcdStoreProvider;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreException;

/**
 * Opens a store at {@code etcd://[USER[:PASSWORD]@]HOST[:PORT][,...][/PREFIX][?PARAMETERS]}, for a program that wraps it
 * before giving it to a hub. Others need only set the config's {@code store} key.
 */
public final class EtcdStores {
    private EtcdStores() {}

    /**
     * Takes the prefix and loads it. The lock of a hub that crashed is waited out.
     *
     * @throws MalformedException if the URI is wrong
     * @throws StoreException if etcd is out of reach or refuses, or a running hub holds the prefix
     */
    public static HubStore connect(String uri) throws InterruptedException {
        return new EtcdStoreProvider().open(RegistryUri.parse(uri), false);
    }

    /** As {@link #connect}, but waits with no limit for etcd and for the prefix. */
    public static HubStore standBy(String uri) throws InterruptedException {
        return new EtcdStoreProvider().open(RegistryUri.parse(uri), true);
    }
}
