package dev.muster.hub.server.internal.config;

import dev.muster.discovery.internal.net.OpenFiles;
import java.util.HashMap;
import java.util.Map;

/** What the process has to work with, which lowers the defaults of the limits so that a flood meets one of them first. */
public record Machine(long heapBytes, long openFiles) {
    private static final long KIB = 1024;
    private static final long MIB = KIB * KIB;

    public static Machine current() {
        return new Machine(Runtime.getRuntime().maxMemory(), OpenFiles.limit());
    }

    /** A limit that was set stays as it is. */
    public Settings fit(Settings settings, boolean tls) {
        Map<Setting, Object> values = new HashMap<>(settings.values());
        // A body's JSON tree can be 25 times its size.
        lower(values, Setting.MAX_BODY_BYTES, heapBytes / 100);
        lower(values, Setting.MAX_BODIES_MIB, heapBytes / 64 / MIB);
        lower(values, Setting.MAX_REGISTRY_MIB, heapBytes / 2 / MIB);
        lower(values, Setting.MAX_UNREAD_MIB, heapBytes / 4 / MIB);
        lower(values, Setting.MAX_REQUESTS, heapBytes / (128 * KIB));
        lower(values, Setting.MAX_FOLLOWS, heapBytes / (4 * KIB));
        // The other files are for the store and the hub's node.
        int connections = lower(
                values, Setting.MAX_CONNECTIONS, Math.min(heapBytes / ((tls ? 64 : 16) * KIB), openFiles * 3 / 4));
        lower(values, Setting.MAX_WATCHES, connections * 3L / 4);
        return new Settings(Map.copyOf(values), settings.bundles(), settings.access());
    }

    private static int lower(Map<Setting, Object> values, Setting limit, long room) {
        return (Integer) values.computeIfAbsent(limit, unset -> Math.clamp(room, 1, (Integer) unset.fallback()));
    }
}
