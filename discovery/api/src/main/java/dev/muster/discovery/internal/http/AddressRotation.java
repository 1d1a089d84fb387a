package dev.muster.discovery.internal.http;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.ServerAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which of a registry's addresses to try next. It keeps to one until that fails or leaves DNS, in whatever order DNS gives
 * them. Thread-safe.
 */
public final class AddressRotation {
    private static final Duration LOOKUP_WAIT = Duration.ofMillis(500);

    private final List<KnownAddresses> servers;
    private final HttpDialer dialer;
    private volatile @Nullable ServerAddress preferred;
    private volatile boolean shuffled;

    public AddressRotation(List<Endpoint> servers, HttpDialer dialer) {
        this.servers = servers.stream().map(KnownAddresses::new).toList();
        this.dialer = dialer;
    }

    /** Where a request goes first. The first call waits briefly for DNS. */
    public ServerAddress preferred() {
        if (preferred == null) {
            lookUp();
        }
        servers.forEach(KnownAddresses::refreshIfOld);
        List<ServerAddress> ring = ring();
        ServerAddress current = preferred;
        if (current == null || !ring.contains(current)) {
            current = ring.get(0);
            preferred = current;
        }
        return current;
    }

    /** Whether the others follow a failed address in a random order. In a fixed one, a rolling restart drives all clients to one server. */
    public void shuffle(boolean random) {
        shuffled = random;
    }

    public void prefer(ServerAddress address) {
        preferred = address;
    }

    /** Prefers the address that follows this one. It does not block, so it works on an interrupted thread. */
    public void moveOnFrom(ServerAddress failed) {
        preferred = others(failed).stream().findFirst().orElse(failed);
    }

    /** Every other address, in the order in which to try them. Waits briefly for DNS. */
    public List<ServerAddress> after(ServerAddress failed) {
        lookUp();
        return others(failed);
    }

    /** Prefers the first address that passes a quick probe, starting with the present one. A lone address is not probed. */
    public void preferFirstThat(Predicate<ServerAddress> answers) {
        ServerAddress present = preferred();
        List<ServerAddress> others = after(present);
        if (!others.isEmpty() && !answers.test(present)) {
            others.stream().filter(answers).findFirst().ifPresent(this::prefer);
        }
    }

    /** Draws an address, so that clients spread over them, and prefers it if it is the present one or passes a probe. */
    public void preferAnyThat(Predicate<ServerAddress> suits) {
        ServerAddress present = preferred();
        List<ServerAddress> ring = ring();
        ServerAddress drawn = ring.get(ThreadLocalRandom.current().nextInt(ring.size()));
        if (!drawn.equals(present) && suits.test(drawn)) {
            prefer(drawn);
        }
    }

    private void lookUp() {
        servers.forEach(KnownAddresses::refresh);
        Deadline deadline = Deadline.after(LOOKUP_WAIT);
        servers.forEach(server -> server.awaitRefresh(deadline));
    }

    private List<ServerAddress> others(ServerAddress failed) {
        List<ServerAddress> ring = ring();
        if (shuffled) {
            Collections.shuffle(ring, ThreadLocalRandom.current());
        } else {
            Collections.rotate(ring, -(ring.indexOf(failed) + 1));
        }
        return ring.stream().filter(address -> !address.equals(failed)).toList();
    }

    private List<ServerAddress> ring() {
        List<ServerAddress> ring = new ArrayList<>();
        for (KnownAddresses server : servers) {
            List<ServerAddress> addresses = server.get();
            // A proxy may route by the name, so the first address is dialled by name,
            // unless every request can carry the name anyway.
            ServerAddress first = addresses.get(0);
            ring.add(dialer.alwaysSendsTheName() ? first : ServerAddress.byName(first.server()));
            ring.addAll(addresses.subList(1, addresses.size()));
        }
        return ring;
    }
}
