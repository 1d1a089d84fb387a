package dev.muster.tests.torture.history;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/** The events of one run. Thread-safe. */
public final class History {
    private final Queue<Event> events = new ConcurrentLinkedQueue<>();

    public History(Collection<Event> first) {
        events.addAll(first);
    }

    public void add(Event event) {
        events.add(event);
    }

    /** In the order of time. */
    public List<Event> of(Kind... kinds) {
        Set<Kind> wanted = Set.of(kinds);
        return events.stream()
                .filter(event -> wanted.contains(event.kind()))
                .sorted(Comparator.comparingLong(Event::at))
                .toList();
    }

    /** It is etcd unless an event says otherwise. */
    public Store store() {
        return of(Kind.STORE).stream()
                .map(event -> Store.valueOf(event.get("store")))
                .findFirst()
                .orElse(Store.ETCD);
    }

    public void save(Path file) throws IOException {
        Files.write(file, of(Kind.values()).stream().map(Event::toString).toList());
    }
}
