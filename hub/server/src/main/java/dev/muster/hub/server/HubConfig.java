package dev.muster.hub.server;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.server.internal.config.ConfigFile;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * A hub's settings and its bundles' sections. Immutable. Whatever makes one throws {@link MalformedException}, naming the
 * key, for a key that is unknown or repeated, or a value that makes no sense.
 */
public final class HubConfig {
    private final Settings settings;

    private HubConfig(Settings settings) {
        this.settings = settings;
    }

    /** Loopback, on ports 1337 and 8337. */
    public static HubConfig defaults() {
        return new HubConfig(Settings.DEFAULTS);
    }

    /** Reads the bytes of a config file: JSON, which may have comments, or YAML. */
    public static HubConfig parse(byte[] file) {
        return new HubConfig(ConfigFile.read(file));
    }

    /** A copy with one key of the {@code server} section set to a text, a number, a boolean or a list of texts. */
    public HubConfig with(String key, Object value) {
        return new HubConfig(settings.with(Map.of(key, value)));
    }

    /** As {@link #with}, unless the key is set already. */
    public HubConfig withDefault(String key, Object value) {
        return settings.values().keySet().stream().anyMatch(set -> set.key().equals(key)) ? this : with(key, value);
    }

    /** A copy with both ports set; 0 picks a free port. */
    public HubConfig withPorts(int publicPort, int controlPort) {
        return with("public_port", publicPort).with("control_port", controlPort);
    }

    /** The file that holds the hub's token, if the config names one. */
    public Optional<Path> tokenFile() {
        return settings.get(Setting.TOKEN_FILE);
    }

    Settings settings() {
        return settings;
    }
}
