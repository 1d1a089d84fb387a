package dev.muster.hub.server.internal.config;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.runtime.TcpTransport;
import java.util.Locale;

/** The keys of the config's {@code server} section, each with its default and its range. */
public enum Setting {
    BIND_ADDR("127.0.0.1"),
    PUBLIC_PORT(Wire.DEFAULT_PUBLIC_PORT, 0, 65_535),
    CONTROL_PORT(Wire.DEFAULT_CONTROL_PORT, 0, 65_535),
    NODE_PORT(0, 0, 65_535),
    ADVERTISE(""),
    TOKEN_FILE(""),
    INSECURE(false),

    TTL_MS(30_000, 1),
    PRUNE_INTERVAL_MS(10_000, 1),
    HEARTBEAT_INTERVAL_MS(10_000, 1),
    HEARTBEAT_MAX_FAILURES(3, 0),

    LOCK_TIMEOUT_MS(5_000, 1),
    STEP_TIMEOUT_MS(5_000, 1),
    SHUTDOWN_TIMEOUT_MS(5_000, 1),

    KEEP_ALIVE_MS(2_000, 1),
    SESSION_GRACE_MS(5_000, 0),
    CALLER_MEMORY_MS(300_000, 0),
    /** Read it by {@link Settings#warmUp()}, since its default follows {@link #KEEP_ALIVE_MS}. */
    WARM_UP_MS(8_000, 0),
    MAX_WITHDRAWAL_MS(60_000, 1),

    READ_TIMEOUT_MS(10_000, 1),
    IDLE_TIMEOUT_MS(120_000, 1),
    MAX_BODY_BYTES(2 * 1024 * 1024, 1),
    MAX_JSON_DEPTH(Json.DEFAULT_MAX_DEPTH, 4, 256),
    MAX_REGISTRATIONS(500_000, 1),
    MAX_WATCHES(50_000, 1),
    MAX_SESSION_SERVICES(4_096, 1),
    MAX_CONNECTIONS(70_000, 1),
    MAX_REQUESTS(10_000, 1),
    MAX_FOLLOWS(1_000_000, 1),
    MAX_INSTANCE_SERVICES(1_024, 1),
    MAX_REGISTRY_MIB(Integer.MAX_VALUE, 1),
    MAX_BODIES_MIB(256, 1),
    MAX_UNREAD_MIB(1_024, 1),

    STORE("memory"),
    STANDBY(false),

    PUBLIC_BIND_ADDR(""),
    CONTROL_BIND_ADDR(""),
    NODE_BIND_ADDR(""),
    TLS_CERT_FILE(""),
    TLS_KEY_FILE(""),
    TLS_CA_FILE(""),
    PUBLIC_TLS(TlsMode.OFF),
    CONTROL_TLS(TlsMode.OFF),
    NODE_TLS(TlsMode.OFF),
    NODE_SOCKET(""),
    PROTECT_READS(false),
    ALLOWED_HOSTS(AllowedHosts.NONE);

    @SuppressWarnings("ImmutableEnumChecker") // A string, a boolean, an integer, a TLS mode or a set of hosts.
    private final Object fallback;

    private final int min;
    private final int max;

    Setting(Object fallback) {
        this(fallback, 0, 0);
    }

    Setting(int fallback, int min) {
        this(fallback, min, Integer.MAX_VALUE);
    }

    Setting(Object fallback, int min, int max) {
        this.fallback = fallback;
        this.min = min;
        this.max = max;
    }

    /** The value of {@link #NODE_PORT} for a hub that runs no node. */
    public static final int OFF = -1;

    public String key() {
        return name().toLowerCase(Locale.ROOT);
    }

    Object fallback() {
        return fallback;
    }

    /** Takes a number or a boolean as text too, which is how flags, the environment and templates give them. */
    Object read(JsonValue json) {
        String text = json.tree() instanceof String string ? string.strip() : json.toJson();
        if (this == NODE_PORT && text.matches("(?i)off|false")) {
            return OFF;
        }
        if (this == NODE_SOCKET && text.matches("(?i)off|false")) {
            return "off";
        }
        if (fallback instanceof Integer) {
            if (!text.matches("[0-9]{1,10}") || Long.parseLong(text) < min || Long.parseLong(text) > max) {
                throw json.mustBe("a whole number from " + min + " to " + max + (this == NODE_PORT ? ", or off" : ""));
            }
            return Integer.valueOf(text);
        }
        if (fallback instanceof Boolean) {
            if (!text.matches("(?i)true|false")) {
                throw json.mustBe("true or false");
            }
            return Boolean.valueOf(text);
        }
        if (fallback instanceof TlsMode) {
            return TlsMode.read(json, text);
        }
        if (this == ALLOWED_HOSTS) {
            return AllowedHosts.read(json);
        }
        if (this == STORE) {
            return json.parsed(Setting::checkStore);
        }
        if (name().endsWith("BIND_ADDR")
                && Hosts.literal(text).filter(ip -> !ip.isMulticastAddress()).isEmpty()) {
            throw json.mustBe("an IP address such as 127.0.0.1, 0.0.0.0 or ::1");
        }
        if (json.string().isBlank()) {
            throw json.mustBe(this == ADVERTISE ? "a host" : "a file's path");
        }
        if (this == ADVERTISE) {
            json.parsed(unused -> TcpTransport.builder().advertise(text));
        }
        return text;
    }

    private static String checkStore(String given) {
        String store = given.strip();
        if (store.matches("(?i)memory:?")) {
            return "memory";
        }
        if (!store.contains("://")) {
            throw new MalformedException("a store is memory, or a URI such as etcd://HOST:PORT/PREFIX");
        }
        RegistryUri.parse(store);
        return store;
    }
}
