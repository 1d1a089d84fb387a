package dev.muster.hub.server.internal.frontend;

import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.Reply;
import java.io.ByteArrayOutputStream;
import java.lang.ref.SoftReference;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** Keeps the answers that many callers ask for, until the catalog changes or the heap runs short. Thread-safe. */
public final class ReplyCache {
    /** A longer list is written as its reader takes it, and is never in the heap whole. */
    private static final int MAX_BUFFERED_BYTES = 1024 * 1024;

    private static final int ROUGH_ITEM_BYTES = 600;
    private static final int MAX_VARIANTS = 16;
    private static final int MAX_OF_NAMESPACES = 64;
    private static final Function<ServiceSnapshot, Map<Object, SoftReference<Reply>>> VARIANTS = ReplyCache::noVariants;

    private final Map<Object, Versioned> ofNamespaces = LruMaps.map(MAX_OF_NAMESPACES);

    private record Versioned(Object version, SoftReference<Reply> reply) {}

    /** An answer about one service, which is freed with its snapshot. */
    public static Reply of(ServiceSnapshot snapshot, Object variant, Supplier<Reply> render) {
        Map<Object, SoftReference<Reply>> variants = snapshot.encoded(VARIANTS);
        SoftReference<Reply> kept = variants.get(variant);
        Reply reply = kept == null ? null : kept.get();
        if (reply == null) {
            reply = render.get();
            if (kept != null || variants.size() < MAX_VARIANTS) {
                variants.put(variant, new SoftReference<>(reply));
            }
        }
        return reply;
    }

    /** An answer about a whole namespace, if there is one of this version. */
    public Optional<Reply> find(Object variant, Object version) {
        return Optional.ofNullable(ofNamespaces.get(variant))
                .filter(kept -> kept.version.equals(version))
                .map(kept -> kept.reply.get());
    }

    /** As {@link #find}, but makes one if there is none. That may take long. */
    public Reply get(Object variant, Object version, Supplier<Reply> render) {
        return find(variant, version).orElseGet(() -> {
            Reply reply = render.get();
            ofNamespaces.put(variant, new Versioned(version, new SoftReference<>(reply)));
            return reply;
        });
    }

    /** A body that lists members of these snapshots. */
    public static Body body(Iterable<byte[]> parts, List<ServiceSnapshot> snapshots) {
        long items = snapshots.stream()
                .mapToLong(snapshot -> snapshot.members().size())
                .sum();
        long roughBytes = items * ROUGH_ITEM_BYTES
                + snapshots.stream().mapToLong(ServiceSnapshot::textBytes).sum();
        if (roughBytes > MAX_BUFFERED_BYTES) {
            return Body.lazy(
                    parts,
                    roughBytes,
                    () -> snapshots.stream()
                            .mapToLong(ServiceSnapshot::retainedBytes)
                            .sum());
        }
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        parts.forEach(joined::writeBytes);
        return Body.of(joined.toByteArray());
    }

    private static Map<Object, SoftReference<Reply>> noVariants(ServiceSnapshot snapshot) {
        return new ConcurrentHashMap<>(2);
    }
}
