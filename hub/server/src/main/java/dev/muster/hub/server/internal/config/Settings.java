package dev.muster.hub.server.internal.config;

import dev.muster.discovery.internal.json.JsonValue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A config whose values have each been checked.
 *
 * @param values those that were set, each of its setting's type
 * @param bundles each bundle's section as JSON text
 */
public record Settings(Map<Setting<?>, Object> values, Map<String, String> bundles, List<AccessRule> access) {
    public static final Settings DEFAULTS = new Settings(Map.of(), Map.of(), List.of());

    static final List<Setting<?>> FOR_THE_DISK_STORE = List.of(Setting.DATA, Setting.CLUSTER, Setting.RESTORE);

    /** Unless it is set: the disk if any of that store's keys is, and otherwise memory. */
    public StoreSetting store() {
        return get(Setting.STORE)
                .orElse(
                        FOR_THE_DISK_STORE.stream().anyMatch(this::isSet)
                                ? new StoreSetting.Disk()
                                : new StoreSetting.Memory());
    }

    public Settings with(Map<String, Object> server) {
        return withServer(JsonValue.of(Map.of("server", server)).get("server"));
    }

    Settings withServer(JsonValue server) {
        Map<Setting<?>, Object> changed = new HashMap<>(values);
        server.map(value -> value).forEach((key, value) -> {
            Setting<?> setting = Setting.byKey().get(key);
            if (setting == null) {
                throw UnknownKeys.unknown("server.", key, Setting.byKey().keySet());
            }
            changed.put(setting, setting.read(value));
        });
        return new Settings(Map.copyOf(changed), bundles, access);
    }

    @SuppressWarnings("unchecked") // Each value was made by its own setting's reader.
    public <T> T get(Setting<T> setting) {
        return (T) values.getOrDefault(setting, setting.defaultValue());
    }

    public boolean isSet(Setting<?> setting) {
        return values.containsKey(setting);
    }

    /** Leaves the values out, since a store's URI may hold a password. */
    @Override
    public String toString() {
        return "Settings" + values.keySet().stream().map(Setting::key).sorted().toList();
    }
}
