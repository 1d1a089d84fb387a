package dev.muster.hub.client.internal.watch;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.client.InstanceWatcher;
import dev.muster.hub.client.internal.http.EventParser;
import dev.muster.hub.client.internal.http.EventStream;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.http.HubRequest;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Peers;
import java.time.Duration;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;

/** The base protocol's watch of one service, turned from events into whole sets. */
public final class InstanceStream implements InstanceWatcher {
    private static final Duration SILENCE_LIMIT = Duration.ofSeconds(30);

    private final EventStream stream;
    private final SortedSet<InstanceId> instances = new TreeSet<>();

    public InstanceStream(HubConnection hub, String service) {
        this.stream = hub.open(
                HubRequest.toPublic("GET", Wire.path(Wire.SERVICE_WATCH, service))
                        .within(HubConnection.SHORT_TIMEOUT),
                SILENCE_LIMIT);
    }

    @Override
    public Optional<SortedSet<InstanceId>> next(Duration timeout) throws InterruptedException {
        Deadline deadline = Deadline.after(timeout);
        try {
            boolean changed = false;
            do {
                for (EventParser.Event event : stream.next(deadline.remaining())) {
                    changed |= apply(event);
                }
            } while (!changed && !deadline.hasPassed());
            return changed ? Optional.of(new TreeSet<>(instances)) : Optional.empty();
        } catch (RegistryException | MalformedException e) {
            close();
            throw e instanceof MalformedException ? stream.broken("sent an unreadable event", e) : e;
        }
    }

    private boolean apply(EventParser.Event event) {
        return switch (event.name()) {
            case "initial" -> {
                instances.clear();
                instances.addAll(event.json().list(Peers::readId));
                yield true;
            }
            case "added" -> instances.add(Peers.readId(event.json()));
            case "removed" -> instances.remove(Peers.readId(event.json()));
            case "disconnected" -> throw stream.broken("was ended by the hub, as it is behind", null);
            default -> false;
        };
    }

    @Override
    public void close() {
        stream.close();
    }
}
