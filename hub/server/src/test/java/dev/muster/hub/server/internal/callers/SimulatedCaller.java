package dev.muster.hub.server.internal.callers;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;

/** A client that keeps to the protocol, behind a connection whose two directions are delayed at the simulation's will. */
final class SimulatedCaller {
    record Endpoint(String service, int number) implements Comparable<Endpoint> {
        @Override
        public int compareTo(Endpoint other) {
            return Integer.compare(number, other.number);
        }
    }

    /** What the hub has sent on one connection, and the caller has yet to read. */
    static final class Connection {
        final Deque<Consumer<SimulatedCaller>> events = new ArrayDeque<>();
        final Set<String> subscribed = new TreeSet<>();
    }

    sealed interface Message {
        record Follow(String service) implements Message {}

        record Unfollow(String service) implements Message {}

        record Answer(long ticket, Callers.Answer answer) implements Message {}
    }

    final UUID id;
    final Set<String> wanted = new TreeSet<>();
    final Set<Endpoint> list = new TreeSet<>();
    final List<Endpoint> picks = new ArrayList<>();
    final Deque<Message> outbox = new ArrayDeque<>();
    private final Set<String> awaitingSnapshot = new TreeSet<>();
    private final Set<String> unfollowed = new TreeSet<>();
    private final Map<Long, Endpoint> notices = new LinkedHashMap<>();

    /** The connection that the caller reads, and the one that the hub takes for open. Either may be null, or stale. */
    Connection reading;

    Connection atHub;
    boolean frozen;
    boolean leaving;
    boolean saidGoodbye;
    long brokeAtNanos;
    long seq;

    /** By service, whether the hub that now runs has taken its follow. Absent if no hub has sent it a list. */
    final Map<String, Boolean> knownToHub = new TreeMap<>();

    SimulatedCaller(int number) {
        this.id = new UUID(0, number);
    }

    void connect(Connection connection) {
        reading = connection;
        atHub = connection;
        outbox.clear();
        notices.clear();
        awaitingSnapshot.clear();
        unfollowed.forEach(service -> outbox.add(new Message.Unfollow(service)));
        wanted.forEach(this::sendFollow);
    }

    void follow(String service) {
        if (wanted.add(service)) {
            unfollowed.remove(service);
            sendFollow(service);
        }
    }

    private void sendFollow(String service) {
        awaitingSnapshot.add(service);
        outbox.add(new Message.Follow(service));
    }

    void unfollow(String service) {
        boolean inUse = picks.stream().anyMatch(pick -> pick.service.equals(service));
        if (!inUse && !awaitingSnapshot.contains(service) && wanted.remove(service)) {
            list.removeIf(endpoint -> endpoint.service.equals(service));
            knownToHub.computeIfPresent(service, (name, known) -> known ? true : null);
            unfollowed.add(service);
            outbox.add(new Message.Unfollow(service));
        }
    }

    /** It keeps what is missing, as in a grace, unless it is told that it departed. */
    void snapshot(String service, Set<Endpoint> listed, Set<Endpoint> departed) {
        awaitingSnapshot.remove(service);
        list.addAll(listed);
        list.removeAll(departed);
    }

    /** A change that comes before the snapshot belongs to an earlier follow. */
    void added(Endpoint endpoint) {
        if (wanted.contains(endpoint.service) && !awaitingSnapshot.contains(endpoint.service)) {
            list.add(endpoint);
        }
    }

    void notice(long ticket, Endpoint endpoint) {
        list.remove(endpoint);
        notices.put(ticket, endpoint);
        if (picks.contains(endpoint)) {
            outbox.add(new Message.Answer(ticket, Callers.Answer.IN_USE));
        }
        releaseWhatIsFree();
    }

    void releaseWhatIsFree() {
        notices.entrySet()
                .removeIf(notice -> !picks.contains(notice.getValue())
                        && outbox.add(new Message.Answer(notice.getKey(), Callers.Answer.RELEASED)));
    }
}
