package dev.muster.discovery.etcd.internal;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.Watch;
import io.etcd.jetcd.options.WatchOption;
import io.grpc.Context;

/** Opens watches whose streams can be ended. jetcd only half-closes one, which etcd then keeps for as long as the connection. */
final class Watches {
    private Watches() {}

    /** Closing {@code stream} ends the watch's stream. It is closed here if the watch cannot be opened. */
    static Watch.Watcher open(
            Context.CancellableContext stream,
            Client client,
            ByteSequence key,
            WatchOption option,
            Watch.Listener listener) {
        Context outer = stream.attach();
        try {
            return client.getWatchClient().watch(key, option, listener);
        } catch (RuntimeException e) {
            stream.close();
            throw e;
        } finally {
            stream.detach(outer);
        }
    }
}
