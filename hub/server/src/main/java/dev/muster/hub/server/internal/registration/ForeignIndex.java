package dev.muster.hub.server.internal.registration;

import dev.muster.hub.server.internal.catalog.Origin;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import java.util.Map;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Finds the frontends' registrations by their own protocols' keys. One thread at a time changes it, and any may read. */
public final class ForeignIndex {
    private final ConcurrentNavigableMap<String, ForeignRegistration> byKey = new ConcurrentSkipListMap<>();
    private final AtomicLong version = new AtomicLong();

    /** Takes the store's changes, in order. */
    public void apply(StoreChange change) {
        switch (change) {
            case StoreChange.Loaded(StoreEntry entry) -> put(entry);
            case StoreChange.Written written -> put(written.after());
            case StoreChange.Removed removed ->
                ForeignRegistration.of(removed.before().record()).ifPresent(gone -> {
                    byKey.remove(keyOf(gone));
                    version.incrementAndGet();
                });
            default -> {}
        }
    }

    private void put(StoreEntry entry) {
        ForeignRegistration.of(entry.record()).ifPresent(registration -> {
            byKey.put(keyOf(registration), registration);
            version.incrementAndGet();
        });
    }

    /** The service comes last, since a registrant that moves to another is in both for a moment. */
    private static String keyOf(ForeignRegistration registration) {
        Origin origin = registration.origin();
        ServiceKey service = registration.service();
        return origin.protocol() + "\0" + service.namespace() + "\0" + origin.key() + "\0" + service.name();
    }

    /** Rises with each change. */
    public long version() {
        return version.get();
    }

    public Stream<ForeignRegistration> withKey(String protocol, String namespace, String key) {
        return withKeyPrefix(protocol, namespace, key + "\0");
    }

    public Stream<ForeignRegistration> withKeyPrefix(String protocol, String namespace, String prefix) {
        return startingWith(protocol + "\0" + namespace + "\0" + prefix);
    }

    public Stream<ForeignRegistration> all(String protocol) {
        return startingWith(protocol + "\0");
    }

    private Stream<ForeignRegistration> startingWith(String prefix) {
        return byKey.tailMap(prefix).entrySet().stream()
                .takeWhile(entry -> entry.getKey().startsWith(prefix))
                .map(Map.Entry::getValue);
    }
}
