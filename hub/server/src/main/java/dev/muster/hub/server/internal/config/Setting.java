package dev.muster.hub.server.internal.config;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.internal.Wire;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Function;

/**
 * A key of the config's {@code server} section, with its default and the reader of its value. A key with no default of its
 * own has an optional value.
 *
 * @param <T> the value's type
 */
public final class Setting<T> {
    private static final Map<String, Setting<?>> BY_KEY = new LinkedHashMap<>();

    public static final Setting<String> BIND_ADDR = new Setting<>("bind_addr", "127.0.0.1", SettingReaders::ipAddress);
    public static final Setting<Optional<String>> PUBLIC_BIND_ADDR =
            optional("public_bind_addr", SettingReaders::ipAddress);
    public static final Setting<Optional<String>> CONTROL_BIND_ADDR =
            optional("control_bind_addr", SettingReaders::ipAddress);
    public static final Setting<Optional<String>> NODE_BIND_ADDR =
            optional("node_bind_addr", SettingReaders::ipAddress);
    public static final Setting<Integer> PUBLIC_PORT = number("public_port", Wire.DEFAULT_PUBLIC_PORT, 0, 65_535);
    public static final Setting<Integer> CONTROL_PORT = number("control_port", Wire.DEFAULT_CONTROL_PORT, 0, 65_535);
    public static final Setting<Optional<String>> ADVERTISE = optional("advertise", SettingReaders::advertised);

    /** Empty for a hub that runs no node. */
    public static final Setting<Optional<Integer>> NODE_PORT =
            new Setting<>("node_port", Optional.of(0), SettingReaders::portOrOff);

    /** Empty if it is not set, and also if it is set to {@code off}. */
    public static final Setting<Optional<Path>> NODE_SOCKET =
            new Setting<>("node_socket", Optional.empty(), SettingReaders::pathOrOff);

    /** See {@link Settings#store}. */
    public static final Setting<Optional<StoreSetting>> STORE =
            optional("store", json -> json.parsed(SettingReaders::store));

    public static final Setting<Optional<Path>> DATA = optional("data", SettingReaders::path);
    public static final Setting<Optional<Path>> RESTORE = optional("restore", SettingReaders::path);
    public static final Setting<String> NAME = new Setting<>("name", "hub", SettingReaders::memberName);
    public static final Setting<Optional<SortedMap<String, Endpoint>>> CLUSTER =
            optional("cluster", SettingReaders::members);
    public static final Setting<Boolean> JOIN = flag("join");
    public static final Setting<Optional<String>> CLUSTER_BIND_ADDR =
            optional("cluster_bind_addr", SettingReaders::ipAddress);
    public static final Setting<Optional<Integer>> CLUSTER_PORT =
            optional("cluster_port", json -> SettingReaders.number(json, 1, 65_535, ""));
    public static final Setting<Optional<TlsMode>> CLUSTER_TLS = optional("cluster_tls", SettingReaders::tlsMode);
    public static final Setting<Duration> ELECTION_TIMEOUT = millis("election_timeout_ms", 400, 50);

    public static final Setting<Boolean> STANDBY = flag("standby");
    public static final Setting<Boolean> INSECURE = flag("insecure");
    public static final Setting<Boolean> PROTECT_READS = flag("protect_reads");
    public static final Setting<Set<String>> ALLOWED_HOSTS =
            new Setting<>("allowed_hosts", Set.of(), SettingReaders::hostNames);
    public static final Setting<Optional<Path>> TOKEN_FILE = optional("token_file", SettingReaders::path);
    public static final Setting<Optional<Path>> TLS_CERT_FILE = optional("tls_cert_file", SettingReaders::path);
    public static final Setting<Optional<Path>> TLS_KEY_FILE = optional("tls_key_file", SettingReaders::path);
    public static final Setting<Optional<Path>> TLS_CA_FILE = optional("tls_ca_file", SettingReaders::path);
    public static final Setting<Optional<Path>> CHECK_CA_FILE = optional("check_ca_file", SettingReaders::path);
    public static final Setting<Optional<TlsMode>> PUBLIC_TLS = optional("public_tls", SettingReaders::tlsMode);
    public static final Setting<Optional<TlsMode>> CONTROL_TLS = optional("control_tls", SettingReaders::tlsMode);
    public static final Setting<Optional<TlsMode>> NODE_TLS = optional("node_tls", SettingReaders::tlsMode);

    public static final Setting<Optional<Integer>> XDS_PORT = port("xds_port");
    public static final Setting<Optional<Integer>> DNS_PORT = port("dns_port");
    public static final Setting<Optional<Integer>> CONSUL_PORT = port("consul_port");
    public static final Setting<Optional<Integer>> EUREKA_PORT = port("eureka_port");
    public static final Setting<Optional<String>> FRONTEND_BIND_ADDR =
            optional("frontend_bind_addr", SettingReaders::ipAddress);
    public static final Setting<Optional<TlsMode>> FRONTEND_TLS = optional("frontend_tls", SettingReaders::tlsMode);
    public static final Setting<Optional<Set<String>>> DNS_NAMESPACES =
            optional("dns_namespaces", SettingReaders::namespaces);
    public static final Setting<Integer> DNS_MAX_EXCESS_KIB = limit("dns_max_excess_kib", 64);
    public static final Setting<String> DATACENTER = new Setting<>("datacenter", "dc1", SettingReaders::label);
    public static final Setting<Duration> XDS_SETTLE = millis("xds_settle_ms", 250, 0);
    public static final Setting<Duration> DNS_CACHE = millis("dns_cache_ms", 2_000, 0);
    public static final Setting<Duration> CONSUL_CACHE = millis("consul_cache_ms", 35_000, 0);
    public static final Setting<Duration> CONSUL_SETTLE = millis("consul_settle_ms", 2_000, 0);
    public static final Setting<Duration> EUREKA_CACHE = millis("eureka_cache_ms", 65_000, 0);

    public static final Setting<Duration> TTL = millis("ttl_ms", 30_000, 1);
    public static final Setting<Duration> PRUNE_INTERVAL = millis("prune_interval_ms", 10_000, 1);
    public static final Setting<Duration> HEARTBEAT_INTERVAL = millis("heartbeat_interval_ms", 10_000, 1);
    public static final Setting<Integer> HEARTBEAT_MAX_FAILURES =
            number("heartbeat_max_failures", 3, 0, Integer.MAX_VALUE);
    public static final Setting<Duration> LOCK_TIMEOUT = millis("lock_timeout_ms", 5_000, 1);
    public static final Setting<Duration> STEP_TIMEOUT = millis("step_timeout_ms", 5_000, 1);
    public static final Setting<Duration> SHUTDOWN_TIMEOUT = millis("shutdown_timeout_ms", 5_000, 1);
    public static final Setting<Duration> KEEP_ALIVE = millis("keep_alive_ms", 2_000, 1);
    public static final Setting<Duration> SESSION_GRACE = millis("session_grace_ms", 5_000, 0);
    public static final Setting<Duration> CALLER_MEMORY = millis("caller_memory_ms", 300_000, 0);
    public static final Setting<Optional<Duration>> WARM_UP =
            optional("warm_up_ms", json -> SettingReaders.millis(json, 0));
    public static final Setting<Duration> MAX_WITHDRAWAL = millis("max_withdrawal_ms", 60_000, 1);
    public static final Setting<Duration> READ_TIMEOUT = millis("read_timeout_ms", 10_000, 1);
    public static final Setting<Duration> IDLE_TIMEOUT = millis("idle_timeout_ms", 120_000, 1);

    public static final Setting<Integer> MAX_BODY_BYTES = limit("max_body_bytes", 2 * 1024 * 1024);
    public static final Setting<Integer> MAX_JSON_DEPTH = number("max_json_depth", Json.DEFAULT_MAX_DEPTH, 4, 256);
    public static final Setting<Integer> MAX_REGISTRATIONS = limit("max_registrations", 500_000);
    public static final Setting<Integer> MAX_WATCHES = limit("max_watches", 50_000);
    public static final Setting<Integer> MAX_SESSION_SERVICES = limit("max_session_services", 4_096);
    public static final Setting<Integer> MAX_CONNECTIONS = limit("max_connections", 70_000);
    public static final Setting<Integer> MAX_REQUESTS = limit("max_requests", 10_000);
    public static final Setting<Integer> MAX_FOLLOWS = limit("max_follows", 1_000_000);
    public static final Setting<Integer> MAX_INSTANCE_SERVICES = limit("max_instance_services", 1_024);
    public static final Setting<Integer> MAX_REGISTRY_MIB = limit("max_registry_mib", Integer.MAX_VALUE);
    public static final Setting<Integer> MAX_BODIES_MIB = limit("max_bodies_mib", 256);
    public static final Setting<Integer> MAX_UNREAD_MIB = limit("max_unread_mib", 1_024);

    private final String key;
    private final T defaultValue;
    private final Function<JsonValue, T> reader;

    private Setting(String key, T defaultValue, Function<JsonValue, T> reader) {
        this.key = key;
        this.defaultValue = defaultValue;
        this.reader = reader;
        BY_KEY.put(key, this);
    }

    private static <T> Setting<Optional<T>> optional(String key, Function<JsonValue, T> reader) {
        return new Setting<>(key, Optional.empty(), json -> Optional.of(reader.apply(json)));
    }

    private static Setting<Optional<Integer>> port(String key) {
        return new Setting<>(key, Optional.empty(), SettingReaders::portOrOff);
    }

    private static Setting<Boolean> flag(String key) {
        return new Setting<>(key, false, SettingReaders::flag);
    }

    private static Setting<Integer> number(String key, int defaultValue, int min, int max) {
        return new Setting<>(key, defaultValue, json -> SettingReaders.number(json, min, max, ""));
    }

    private static Setting<Integer> limit(String key, int defaultValue) {
        return number(key, defaultValue, 1, Integer.MAX_VALUE);
    }

    private static Setting<Duration> millis(String key, int defaultValue, int min) {
        return new Setting<>(key, Duration.ofMillis(defaultValue), json -> SettingReaders.millis(json, min));
    }

    static Map<String, Setting<?>> byKey() {
        return Collections.unmodifiableMap(BY_KEY);
    }

    public String key() {
        return key;
    }

    T defaultValue() {
        return defaultValue;
    }

    T read(JsonValue json) {
        return reader.apply(json);
    }
}
