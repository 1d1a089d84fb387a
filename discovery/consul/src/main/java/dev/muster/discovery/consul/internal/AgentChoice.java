package dev.muster.discovery.consul.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.AddressRotation;
import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.ServerAddress;
import dev.muster.discovery.internal.Tasks;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Keeps leases with one agent of a name that has several, for as long as that one answers. A lease lives on its agent, so each
 * move costs every Hold a new registration.
 */
final class AgentChoice {
    private static final Duration CHOOSE_EVERY = Duration.ofSeconds(30);

    private final Endpoint name;
    private final AddressRotation addresses;
    private final Predicate<ServerAddress> answers;
    private final AtomicBoolean checking = new AtomicBoolean();
    private volatile Deadline nextChoice = Deadline.after(Duration.ZERO);

    /** @param answers asks an address for something that an agent knows by itself, and waits only briefly */
    AgentChoice(Endpoint name, AddressRotation addresses, Predicate<ServerAddress> answers) {
        this.name = name;
        this.addresses = addresses;
        this.answers = answers;
    }

    /**
     * Changes from the name to one of its addresses, since DNS may give them in another order each time. One address of each
     * family is taken for one agent. Blocks.
     */
    void settleOnOne() {
        if (addresses.preferred().equals(ServerAddress.byName(name)) && nextChoice.hasPassed()) {
            nextChoice = Deadline.after(CHOOSE_EVERY);
            List<ServerAddress> all = ServerAddress.resolve(List.of(name));
            long ipv6 =
                    all.stream().filter(address -> address.host().contains(":")).count();
            if (ipv6 > 1 || all.size() - ipv6 > 1) {
                preferFirstToAnswer(all.stream());
            }
        }
    }

    /** Moves on, in the background, if the agent is silent. A Hold gives up on a renewal before the request would time out. */
    void checkSoon() {
        if (checking.compareAndSet(false, true)) {
            Tasks.start("muster-consul-check", () -> {
                try {
                    ServerAddress current = addresses.preferred();
                    List<ServerAddress> others = addresses.after(current);
                    if (!others.isEmpty()) {
                        // The name may stand for the silent address, so it comes last.
                        preferFirstToAnswer(Stream.concat(
                                Stream.of(current),
                                others.stream().sorted(Comparator.comparing(ServerAddress.byName(name)::equals))));
                    }
                } finally {
                    checking.set(false);
                }
            });
        }
    }

    private void preferFirstToAnswer(Stream<ServerAddress> candidates) {
        candidates.filter(answers).findFirst().ifPresent(addresses::prefer);
    }
}
