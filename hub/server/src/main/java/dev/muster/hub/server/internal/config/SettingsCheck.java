package dev.muster.hub.server.internal.config;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Refuses settings that are each in their range, but with which a hub could not work. */
public final class SettingsCheck {
    private static final Logger LOG = LoggerFactory.getLogger(SettingsCheck.class);

    /** Each of these must outlast a round trip and a thread's wait for its turn. */
    private static final List<Setting<Duration>> SPAN_A_ROUND_TRIP = List.of(
            Setting.TTL,
            Setting.HEARTBEAT_INTERVAL,
            Setting.STEP_TIMEOUT,
            Setting.KEEP_ALIVE,
            Setting.MAX_WITHDRAWAL,
            Setting.READ_TIMEOUT,
            Setting.IDLE_TIMEOUT);

    private static final int ROUND_TRIP_MILLIS = 10;
    private static final int SMALLEST_REGISTRATION_BYTES = "{\"host\":\"a\",\"port\":1}".length();

    private SettingsCheck() {}

    public static void check(Settings settings) {
        checkPorts(settings);
        if (settings.get(Setting.STANDBY) && !(settings.store() instanceof StoreSetting.Remote)) {
            throw new MalformedException("a standby waits for a store that hubs share: name one with --store (store)");
        }
        for (Setting<Duration> time : SPAN_A_ROUND_TRIP) {
            checkAtLeast(
                    time,
                    settings.get(time).toMillis(),
                    ROUND_TRIP_MILLIS,
                    "it is in milliseconds, and no answer comes that soon");
        }
        checkAtLeast(
                Setting.MAX_BODY_BYTES,
                settings.get(Setting.MAX_BODY_BYTES),
                SMALLEST_REGISTRATION_BYTES,
                "no registration is that small");
        checkAtLeast(Setting.MAX_CONNECTIONS, settings.get(Setting.MAX_CONNECTIONS), 2, "one client needs two");
        if (settings.get(Setting.NODE_PORT).isPresent()
                && settings.get(Setting.TTL).compareTo(settings.get(Setting.HEARTBEAT_INTERVAL)) <= 0) {
            // This is only a warning, since Muster's own peers renew by HTTP as well.
            LOG.warn(
                    "ttl_ms is not above heartbeat_interval_ms, so a peer that only answers probes, as Rust's do, will expire");
        }
    }

    private static void checkPorts(Settings settings) {
        Map<Integer, Setting<?>> taken = new HashMap<>();
        take(taken, Setting.PUBLIC_PORT, settings.get(Setting.PUBLIC_PORT));
        take(taken, Setting.CONTROL_PORT, settings.get(Setting.CONTROL_PORT));
        take(
                taken,
                Setting.CLUSTER_PORT,
                settings.get(Setting.CLUSTER_PORT)
                        .or(() -> settings.get(Setting.CLUSTER)
                                .map(members -> members.get(settings.get(Setting.NAME)))
                                .map(Endpoint::port))
                        .orElse(0));
        ListenerConfigs.FRONTEND_PORTS.forEach(
                key -> take(taken, key, settings.get(key).orElse(0)));
        take(taken, Setting.NODE_PORT, settings.get(Setting.NODE_PORT).orElse(0));
        if (settings.get(Setting.NODE_PORT).equals(Optional.of(0))
                && settings.get(Setting.ADVERTISE)
                        .filter(SettingsCheck::namesAPort)
                        .isPresent()) {
            throw new MalformedException(
                    "advertise names a port, but the hub's node listens on a new one at each start:"
                            + " fix it with --node-port (node_port), or advertise the host alone");
        }
    }

    private static void take(Map<Integer, Setting<?>> taken, Setting<?> key, int port) {
        Setting<?> other = port > 0 ? taken.put(port, key) : null;
        if (other != null) {
            throw new MalformedException(
                    other.key() + " and " + key.key() + " are both " + port + ": they must differ");
        }
    }

    private static boolean namesAPort(String advertised) {
        try {
            return Endpoint.parse(advertised).port() != 0;
        } catch (MalformedException hostAlone) {
            return false;
        }
    }

    private static void checkAtLeast(Setting<?> key, long value, int least, String reason) {
        if (value < least) {
            throw new MalformedException(key.key() + " must be at least " + least + ", not " + value + ": " + reason);
        }
    }
}
