package dev.muster.discovery.internal.http;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.ServerAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** The addresses that a server's name last had. Lookups run in the background, so a slow or failing DNS holds nothing up. */
final class KnownAddresses {
    private static final Duration LOOK_UP_EVERY = Duration.ofSeconds(1);

    private final Endpoint server;
    private final boolean isName;
    private volatile List<ServerAddress> addresses;
    private volatile CountDownLatch lookup = new CountDownLatch(0);
    private volatile Deadline nextLookup = Deadline.after(Duration.ZERO);

    KnownAddresses(Endpoint server) {
        this.server = server;
        this.isName = Hosts.literal(server.host()).isEmpty();
        this.addresses = List.of(ServerAddress.byName(server));
    }

    /** The name itself until it has resolved, since a proxy may be able to resolve it. */
    List<ServerAddress> get() {
        return addresses;
    }

    void refreshIfOld() {
        if (isName && nextLookup.hasPassed()) {
            refresh();
        }
    }

    synchronized void refresh() {
        if (isName && lookup.getCount() == 0) {
            CountDownLatch done = new CountDownLatch(1);
            lookup = done;
            nextLookup = Deadline.after(LOOK_UP_EVERY);
            Tasks.start("muster-lookup", () -> {
                try {
                    List<ServerAddress> found = ServerAddress.resolve(server);
                    if (!found.isEmpty()) {
                        addresses = found;
                    }
                } finally {
                    done.countDown();
                }
            });
        }
    }

    /** Returns early on an interrupt, which stays set. */
    void awaitRefresh(Deadline deadline) {
        try {
            lookup.await(deadline.remaining().toNanos(), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
