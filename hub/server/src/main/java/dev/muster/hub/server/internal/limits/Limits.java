package dev.muster.hub.server.internal.limits;

import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The limits of one hub. A default is lowered to fit the heap and the open files that the process has, and all such limits
 * together may fill three quarters of the heap. A limit that the config sets is taken as it is.
 */
public final class Limits {
    /** What one request under way counts as. */
    public static final long REQUEST_BYTES = 8192;

    private static final long KIB = 1024;
    private static final long MIB = KIB * KIB;

    /** How many notices of withdrawals may be outstanding for each service that a caller may follow. */
    private static final long NOTICES_PER_FOLLOW = 9;

    /** Each transfer also fills its socket's buffer, which no heap bounds. */
    private static final long MAX_TRANSFERS = 512;

    private final Settings settings;
    private final long heapBytes;
    private final HeapBudget heap;

    public final Limit bodyBytes;
    public final Limit jsonDepth;
    public final Limit instanceServices;
    public final Limit sessionServices;
    public final Quota registrations;
    public final Quota registryBytes;
    public final Quota connections;
    public final Quota watches;
    public final Quota follows;
    public final Quota notices;
    public final Quota bodiesBytes;
    public final Quota unreadBytes;

    public Limits(Settings settings, long heapBytes, long openFiles, boolean tls) {
        this.settings = settings;
        this.heapBytes = heapBytes;
        heap = new HeapBudget(heapBytes / 4 * 3, new AtomicLong());
        bodyBytes = limit(Setting.MAX_BODY_BYTES, heapBytes / 100);
        jsonDepth = limit(Setting.MAX_JSON_DEPTH, Long.MAX_VALUE);
        instanceServices = limit(Setting.MAX_INSTANCE_SERVICES, Long.MAX_VALUE);
        sessionServices = limit(Setting.MAX_SESSION_SERVICES, Long.MAX_VALUE);
        registrations = counted(limit(Setting.MAX_REGISTRATIONS, Long.MAX_VALUE), 1, 0, "too many registrations");
        registryBytes =
                bytes(Setting.MAX_REGISTRY_MIB, heapBytes / 2, "the registrations fill their share of the heap");
        bodiesBytes = bytes(Setting.MAX_BODIES_MIB, heapBytes / 16, "too many large bodies are under way");
        unreadBytes = bytes(Setting.MAX_UNREAD_MIB, heapBytes / 8, "too many answers are waiting for slow readers");
        // The other files are for the store and the hub's node.
        Limit sockets =
                limit(Setting.MAX_CONNECTIONS, Math.min(heapBytes / ((tls ? 64 : 16) * KIB), openFiles * 3 / 4));
        connections = counted(sockets, 1, (tls ? 16 : 3) * KIB, "too many connections");
        watches = counted(limit(Setting.MAX_WATCHES, sockets.value() * 7L / 8), 1, KIB, "too many open watches");
        Limit followed = limit(Setting.MAX_FOLLOWS, heapBytes / (4 * KIB));
        follows = counted(followed, 1, KIB, "all sessions together follow too many services");
        notices = counted(followed, NOTICES_PER_FOLLOW, 128, "too many withdrawals are under way");
    }

    /** Each route has a quota of its own, so that a crowd on one, such as of withdrawals, keeps nobody out of another. */
    public Quota newRequestQuota() {
        return counted(
                limit(Setting.MAX_REQUESTS, heapBytes / (128 * KIB)),
                1,
                REQUEST_BYTES,
                "too many requests are under way on this route");
    }

    /** One event loop's part of the large answers that may be on their way at once. Their buffers take up to half of the unread bytes. */
    public Quota newTransferQuota(int loops, long bytesEach) {
        long transfers = Math.min(unreadBytes.max() / 2 / bytesEach, MAX_TRANSFERS);
        return new Quota(
                unreadBytes.limit(),
                "too many large answers are on their way",
                Math.max(8, transfers / loops),
                0,
                heap);
    }

    private Limit limit(Setting<Integer> setting, long room) {
        int value = settings.get(setting);
        return new Limit(setting, settings.isSet(setting) ? value : Math.clamp(room, 1, value));
    }

    private Quota bytes(Setting<Integer> mebibytes, long roomBytes, String problem) {
        return counted(limit(mebibytes, roomBytes / MIB), MIB, 1, problem);
    }

    private Quota counted(Limit limit, long multiple, long heapBytesEach, String problem) {
        return new Quota(
                limit, problem, limit.value() * multiple, settings.isSet(limit.setting()) ? 0 : heapBytesEach, heap);
    }
}
