package dev.muster.hub.server.internal.config;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Hosts;
import dev.muster.discovery.internal.JsonValue;
import dev.muster.discovery.internal.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.HubStartException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Checked settings.
 *
 * @param bundles each bundle's section as JSON text
 */
public record Settings(Map<Setting, Object> values, Map<String, String> bundles) {
    public static final Settings DEFAULTS = new Settings(Map.of(), Map.of());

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
        return new Settings(Map.copyOf(changed), bundles);
    }

    /** Checks what no single key shows. */
    public void check() {
        Map<Integer, Setting> taken = new HashMap<>();
        for (Setting port : List.of(Setting.PUBLIC_PORT, Setting.CONTROL_PORT, Setting.NODE_PORT)) {
            Setting other = number(port) > 0 ? taken.put(number(port), port) : null;
            if (other != null) {
                throw new MalformedException(
                        other.key() + " and " + port.key() + " are both " + number(port) + ": they must differ");
            }
        }
    }

    /** The failure to bind the port of this setting, with what to do about it. */
    public HubStartException cannotBind(Setting port, Throwable failure) {
        String address = Hosts.address(text(Setting.BIND_ADDR), number(port));
        String option = "--" + port.key().replace('_', '-') + " (" + port.key() + ")";
        String cause = Text.describe(failure);
        String advice = cause.contains("in use")
                ? address + " is already in use: stop what listens there, or choose another port with " + option
                : "cannot listen on " + address + " (" + cause + "): check --bind (bind_addr) and " + option;
        return new HubStartException(advice, failure);
    }

    public int number(Setting setting) {
        return (Integer) get(setting);
    }

    public Duration duration(Setting setting) {
        return Duration.ofMillis(number(setting));
    }

    public String text(Setting setting) {
        return (String) get(setting);
    }

    public Optional<Path> tokenFile() {
        return Optional.ofNullable((String) values.get(Setting.TOKEN_FILE)).map(Path::of);
    }

    public boolean flag(Setting setting) {
        return (Boolean) get(setting);
    }

    /** The refusal for going past a limit, which names the key that sets it. */
    public HubException limitReached(ErrorCode code, Setting limit, String what) {
        return new HubException(code, what + ": the hub's " + limit.key() + " is " + number(limit))
                .withReason(Wire.REASON_LIMIT);
    }

    private Object get(Setting setting) {
        return values.getOrDefault(setting, setting.fallback());
    }
}
