package dev.muster.hub.server.internal.config;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Refuses settings that are each in their range, but with which a hub could not work. */
public final class Consistency {
    private static final Logger LOG = LoggerFactory.getLogger(Consistency.class);

    /** Each of these must outlast a round trip and a thread's wait for its turn. */
    private static final List<Setting> SPAN_A_ROUND_TRIP = List.of(
            Setting.TTL_MS,
            Setting.HEARTBEAT_INTERVAL_MS,
            Setting.STEP_TIMEOUT_MS,
            Setting.KEEP_ALIVE_MS,
            Setting.MAX_WITHDRAWAL_MS,
            Setting.READ_TIMEOUT_MS,
            Setting.IDLE_TIMEOUT_MS);

    private static final int ROUND_TRIP_MILLIS = 10;
    private static final int SMALLEST_REGISTRATION_BYTES = "{\"host\":\"a\",\"port\":1}".length();

    private Consistency() {}

    public static void check(Settings settings) {
        checkPorts(settings);
        if (settings.flag(Setting.STANDBY) && settings.text(Setting.STORE).equals("memory")) {
            throw new MalformedException("a standby waits for a store that hubs share: name one with --store (store)");
        }
        for (Setting time : SPAN_A_ROUND_TRIP) {
            checkAtLeast(settings, time, ROUND_TRIP_MILLIS, "it is in milliseconds, and no answer comes that soon");
        }
        checkAtLeast(settings, Setting.MAX_BODY_BYTES, SMALLEST_REGISTRATION_BYTES, "no registration is that small");
        checkAtLeast(settings, Setting.MAX_CONNECTIONS, 2, "one client needs two");
        if (settings.number(Setting.NODE_PORT) != Setting.OFF
                && settings.number(Setting.TTL_MS) <= settings.number(Setting.HEARTBEAT_INTERVAL_MS)) {
            // Not refused, since Muster's own peers renew by HTTP as well.
            LOG.warn(
                    "ttl_ms is not above heartbeat_interval_ms, so a peer that only answers probes, as Rust's do, will expire");
        }
    }

    private static void checkPorts(Settings settings) {
        Map<Integer, Setting> taken = new HashMap<>();
        for (Setting port : List.of(Setting.PUBLIC_PORT, Setting.CONTROL_PORT, Setting.NODE_PORT)) {
            int number = settings.number(port);
            Setting other = number > 0 ? taken.put(number, port) : null;
            if (other != null) {
                throw new MalformedException(
                        other.key() + " and " + port.key() + " are both " + number + ": they must differ");
            }
        }
        if (settings.number(Setting.NODE_PORT) == 0 && namesAPort(settings.text(Setting.ADVERTISE))) {
            throw new MalformedException(
                    "advertise names a port, but the hub's node listens on a new one at each start:"
                            + " fix it with --node-port (node_port), or advertise the host alone");
        }
    }

    private static boolean namesAPort(String advertised) {
        try {
            return Endpoint.parse(advertised).port() != 0;
        } catch (MalformedException hostAlone) {
            return false;
        }
    }

    private static void checkAtLeast(Settings settings, Setting key, int least, String reason) {
        if (settings.number(key) < least) {
            throw new MalformedException(
                    key.key() + " must be at least " + least + ", not " + settings.number(key) + ": " + reason);
        }
    }
}
