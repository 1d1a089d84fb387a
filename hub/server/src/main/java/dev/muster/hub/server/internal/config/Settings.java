package dev.muster.hub.server.internal.config;

import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.TextFiles;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.WatchTiming;
import dev.muster.hub.protocol.internal.Wire;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Checked settings.
 *
 * @param bundles each bundle's section as JSON text
 */
public record Settings(Map<Setting, Object> values, Map<String, String> bundles, List<AccessRule> access) {
    public static final Settings DEFAULTS = new Settings(Map.of(), Map.of(), List.of());

    private static final Map<String, Setting> BY_KEY =
            Arrays.stream(Setting.values()).collect(Collectors.toMap(Setting::key, setting -> setting));

    public Settings with(Map<String, Object> server) {
        return withServer(JsonValue.of(Map.of("server", server)).get("server"));
    }

    Settings withServer(JsonValue server) {
        Map<Setting, Object> changed = new HashMap<>(values);
        server.map(value -> value).forEach((key, value) -> {
            Setting setting = BY_KEY.get(key);
            if (setting == null) {
                throw Keys.unknown("server.", key, BY_KEY.keySet());
            }
            changed.put(setting, setting.read(value));
        });
        return new Settings(Map.copyOf(changed), bundles, access);
    }

    public int number(Setting setting) {
        return (Integer) get(setting);
    }

    public Duration duration(Setting setting) {
        return Duration.ofMillis(number(setting));
    }

    /** Unless it is set, the time that a caller needs to notice that an earlier hub is silent, and to come back. */
    public Duration warmUp() {
        return values.containsKey(Setting.WARM_UP_MS)
                ? duration(Setting.WARM_UP_MS)
                : WatchTiming.timeToReturn(duration(Setting.KEEP_ALIVE_MS));
    }

    public String text(Setting setting) {
        return (String) get(setting);
    }

    public Optional<Path> file(Setting setting) {
        return Optional.ofNullable((String) values.get(setting)).map(TextFiles::path);
    }

    public boolean flag(Setting setting) {
        return (Boolean) get(setting);
    }

    public AllowedHosts allowedHosts() {
        return (AllowedHosts) get(Setting.ALLOWED_HOSTS);
    }

    /** The refusal for going past a limit, which names the key that sets it. */
    public HubException limitReached(ErrorCode code, Setting limit, String what) {
        return new HubException(code, what + ": the hub's " + limit.key() + " is " + number(limit))
                .withReason(Wire.REASON_LIMIT);
    }

    /** A store's URI may hold a password. */
    @Override
    public String toString() {
        return "Settings" + new TreeSet<>(values.keySet());
    }

    private Object get(Setting setting) {
        return values.getOrDefault(setting, setting.fallback());
    }
}
