package dev.muster.discovery.consul.internal;

import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.http.AddressRotation;
import dev.muster.discovery.internal.net.ServerAddress;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/**
 * Keeps to one agent of a name that has several, for as long as that one answers a probe. A lease lives on its agent, so each
 * move costs every Hold a new registration, and one slow request is no reason for it.
 */
final class AgentChoice {
    private final AddressRotation addresses;
    private final Predicate<ServerAddress> answers;
    private final AtomicBoolean checking = new AtomicBoolean();

    AgentChoice(AddressRotation addresses, Predicate<ServerAddress> answers) {
        this.addresses = addresses;
        this.answers = answers;
    }

    ServerAddress current() {
        return addresses.preferred();
    }

    /** Moves on if the agent does not answer and another does, and returns the choice. Blocks. */
    ServerAddress check() {
        addresses.preferFirstThat(answers);
        return current();
    }

    /** Checks in the background, for a caller that has no time left. */
    void checkSoon() {
        if (checking.compareAndSet(false, true)) {
            Tasks.start("muster-consul-check", () -> {
                try {
                    check();
                } finally {
                    checking.set(false);
                }
            });
        }
    }
}
