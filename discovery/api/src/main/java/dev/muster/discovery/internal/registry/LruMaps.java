package dev.muster.discovery.internal.registry;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** Maps of a bounded size. */
public final class LruMaps {
    private LruMaps() {}

    /** A thread-safe map that drops the entry used longest ago when it is full. */
    public static <K, V> Map<K, V> map(int maxEntries) {
        return Collections.synchronizedMap(new LinkedHashMap<>(16, 0.75f, true) {
            @Override
            protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
                return size() > maxEntries;
            }
        });
    }
}
