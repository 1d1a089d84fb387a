package dev.muster.discovery.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.Map;

/** The rules for names, metadata and TTLs that every backend checks before any I/O. */
public final class Rules {
    /** The metadata key for a peer's worker address, in base64. */
    public static final String PEER_KEY = "muster.peer";

    private static final int MAX_SERVICE_LENGTH = 128;
    private static final int MAX_ID_LENGTH = 256;
    private static final int MAX_UNSIGNED_SHORT = 65_535;
    private static final int MAX_METADATA_PAIRS = 64;
    private static final int MAX_METADATA_BYTES = 8192;
    private static final Duration MAX_TTL = Duration.ofDays(1);

    private Rules() {}

    public static boolean isService(String name) {
        boolean valid =
                !name.isEmpty() && name.length() <= MAX_SERVICE_LENGTH && !name.equals(".") && !name.equals("..");
        for (int i = 0; valid && i < name.length(); i++) {
            char c = name.charAt(i);
            valid = c < 128 && (Character.isLetterOrDigit(c) || c == '.' || c == '_' || c == '-');
        }
        return valid;
    }

    public static String checkService(String name) {
        if (!isService(name)) {
            throw new MalformedException(
                    "service name " + Text.quote(name) + " must be 1 to 128 of A-Z a-z 0-9 . _ - and neither . nor ..");
        }
        return name;
    }

    public static String checkId(String id) {
        if (id.isEmpty() || id.codePointCount(0, id.length()) > MAX_ID_LENGTH || !Text.isPrintable(id)) {
            throw new MalformedException("id " + Text.quote(id) + " must be 1 to 256 printable characters");
        }
        return id;
    }

    public static void checkHost(String host) {
        Hosts.check(host);
    }

    public static void checkPort(int port) {
        checkUnsignedShort("port", port);
    }

    public static int checkWeight(int weight) {
        return checkUnsignedShort("weight", weight);
    }

    private static int checkUnsignedShort(String name, int value) {
        if (value < 0 || value > MAX_UNSIGNED_SHORT) {
            throw new MalformedException(name + " must be from 0 to 65535, not " + value);
        }
        return value;
    }

    public static void checkMetadata(Map<String, String> metadata) {
        if (metadata.size() > MAX_METADATA_PAIRS) {
            throw new MalformedException("metadata has " + metadata.size() + " pairs; the limit is 64");
        }
        long bytes = 0;
        for (Map.Entry<String, String> pair : metadata.entrySet()) {
            if (!isUnicode(pair.getKey()) || !isUnicode(pair.getValue())) {
                throw new MalformedException("metadata " + Text.quote(pair.getKey()) + " has half a surrogate pair");
            }
            bytes += pair.getKey().getBytes(UTF_8).length
                    + (long) pair.getValue().getBytes(UTF_8).length;
        }
        if (bytes > MAX_METADATA_BYTES) {
            throw new MalformedException("metadata has " + bytes + " bytes; the limit is 8192 (8 KiB)");
        }
    }

    private static boolean isUnicode(String text) {
        return Text.isPrintable(text) || text.codePoints().noneMatch(c -> Character.getType(c) == Character.SURROGATE);
    }

    public static Duration checkTtl(Duration ttl) {
        if (ttl.compareTo(Duration.ofMillis(1)) < 0 || ttl.compareTo(MAX_TTL) > 0) {
            throw new MalformedException("a ttl must be from 1 ms to 24 hours");
        }
        return ttl;
    }

    public static Duration checkWarmUp(Duration time) {
        if (time.isNegative() || time.compareTo(Duration.ofDays(1)) > 0) {
            throw new MalformedException("a warm-up must be from 0 to 24 hours");
        }
        return time;
    }

    public static Duration checkNotNegative(String name, Duration duration) {
        if (duration.isNegative()) {
            throw new MalformedException(name + " must not be negative");
        }
        return duration;
    }

    public static void checkRegistration(String service, Endpoint endpoint, Duration ttl) {
        checkService(service);
        checkTtl(ttl);
        checkPublishable(endpoint);
    }

    public static void checkUpdate(Endpoint current, Endpoint next) {
        if (!current.id().equals(next.id())) {
            throw new MalformedException(
                    "an update keeps the id " + Text.quote(current.id()) + ", but this has " + Text.quote(next.id()));
        }
        checkPublishable(next);
    }

    /** Stricter than reading, which must accept what another release wrote. */
    private static void checkPublishable(Endpoint endpoint) {
        checkHost(endpoint.host());
        if (Hosts.isWildcard(endpoint.host())) {
            throw new MalformedException(
                    "host " + endpoint.host() + " is a wildcard: register the address that callers can dial");
        }
        if (endpoint.port() == 0 && !endpoint.metadata().containsKey(PEER_KEY)) {
            throw new MalformedException("port 0 cannot be dialled: register the port that was bound");
        }
        checkNotReserved(endpoint.metadata());
    }

    public static void checkNotReserved(Map<String, String> metadata) {
        for (String key : metadata.keySet()) {
            if (key.startsWith("muster.") && !key.equals(PEER_KEY)) {
                throw new MalformedException("metadata key " + Text.quote(key) + " is reserved, as is all of muster.*");
            }
        }
    }
}
