package dev.muster.hub.server.internal.history;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The events of the last week, within 4 MiB. When that is full, the namespace that has the most gives up the oldest event of its service
 * that has the most. So churn in one place does not erase the history of another. Thread-safe.
 */
public final class History {
    static final long MAX_BYTES = 4 << 20;
    static final Duration MAX_AGE = Duration.ofDays(7);

    /** What the bookkeeping for one service or namespace takes. */
    private static final int GROUP_BYTES = 300;

    public record Entry(long timeMillis, Event event) {}

    /** Told apart by its number, which also orders it. */
    private record Slot(long number, Entry entry) {
        @Override
        public int hashCode() {
            return Long.hashCode(number);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Slot that && number == that.number;
        }
    }

    private static final class OfService {
        final Deque<Slot> slots = new ArrayDeque<>(2);
        long bytes = GROUP_BYTES;
    }

    private static final class OfNamespace {
        final String name;
        final Map<@Nullable String, OfService> services = new HashMap<>();
        final TreeSet<OfService> largestFirst =
                new TreeSet<>(Comparator.<OfService>comparingInt(service -> -service.slots.size())
                        .thenComparingLong(service -> service.slots.getFirst().number));
        long bytes = GROUP_BYTES;

        OfNamespace(String name) {
            this.name = name;
        }
    }

    private final SequencedSet<Slot> all = new LinkedHashSet<>();
    private final Map<String, OfNamespace> namespaces = new HashMap<>();
    private final TreeSet<OfNamespace> largestFirst =
            new TreeSet<>(Comparator.<OfNamespace>comparingLong(namespace -> -namespace.bytes)
                    .thenComparing(namespace -> namespace.name));
    private long bytes;
    private long lastNumber;

    public synchronized void add(long timeMillis, Event event) {
        Slot slot = new Slot(++lastNumber, new Entry(timeMillis, event));
        all.add(slot);
        change(event, service -> {
            service.slots.addLast(slot);
            service.bytes += event.bytes();
        });
        while (timeMillis - all.getFirst().entry.timeMillis > MAX_AGE.toMillis()) {
            drop(all.getFirst());
        }
        while (bytes > MAX_BYTES) {
            drop(largestFirst.getFirst().largestFirst.getFirst().slots.getFirst());
        }
    }

    /** It must be the oldest of its service. */
    private void drop(Slot slot) {
        all.remove(slot);
        change(
                slot.entry.event,
                service ->
                        service.bytes -= service.slots.removeFirst().entry.event.bytes());
    }

    /** Takes the event's service and namespace out of their rankings and their sums while they change. */
    private void change(Event event, Consumer<OfService> change) {
        OfNamespace namespace = namespaces.computeIfAbsent(event.namespace(), OfNamespace::new);
        OfService service = namespace.services.computeIfAbsent(event.service(), unused -> new OfService());
        if (largestFirst.remove(namespace)) {
            bytes -= namespace.bytes;
        }
        if (!service.slots.isEmpty()) {
            namespace.largestFirst.remove(service);
            namespace.bytes -= service.bytes;
        }
        change.accept(service);
        if (service.slots.isEmpty()) {
            namespace.services.remove(event.service());
        } else {
            namespace.largestFirst.add(service);
            namespace.bytes += service.bytes;
        }
        if (namespace.services.isEmpty()) {
            namespaces.remove(namespace.name);
        } else {
            largestFirst.add(namespace);
            bytes += namespace.bytes;
        }
    }

    /** A namespace's events that meet a condition, the newest first. */
    public synchronized List<Entry> find(String namespace, Predicate<Entry> wanted, long limit) {
        return all.reversed().stream()
                .map(Slot::entry)
                .filter(entry -> entry.event.namespace().equals(namespace) && wanted.test(entry))
                .limit(limit)
                .toList();
    }

    /** The oldest first. */
    public synchronized List<Entry> save() {
        return all.stream().map(Slot::entry).toList();
    }

    public synchronized void restore(List<Entry> saved) {
        all.clear();
        namespaces.clear();
        largestFirst.clear();
        bytes = 0;
        saved.forEach(entry -> add(entry.timeMillis, entry.event));
    }
}
