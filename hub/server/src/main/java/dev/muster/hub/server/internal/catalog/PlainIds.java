package dev.muster.hub.server.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.hub.server.internal.access.Secrets;
import dev.muster.node.InstanceId;
import java.nio.ByteBuffer;
import java.util.UUID;

/** The instance id of a plain endpoint. It follows from the service and id, so a replacement is the same owner's write. */
public final class PlainIds {
    private PlainIds() {}

    /** Whether a plain endpoint could have this id. A peer that took it would keep that endpoint out. */
    public static boolean couldBe(InstanceId id) {
        return id.uuid().version() == 8;
    }

    /**
     * A version 8 UUID from the first 16 bytes of SHA-256 over {@code service/id}, or outside the default namespace over {@code
     * namespace:service/id}. Stored entries depend on this.
     */
    public static InstanceId of(ServiceKey service, String id) {
        String prefix = service.namespace().equals(ServiceKey.DEFAULT_NAMESPACE) ? "" : service.namespace() + ":";
        return hash(prefix + service.name() + "/" + id);
    }

    /** What a static endpoint has in place of an instance's id. */
    static InstanceId ofStatic(ServiceKey service, String id) {
        return hash("static " + service.namespace() + ":" + service.name() + "/" + id);
    }

    /** Stored entries depend on this. A namespace has no space, so no plain endpoint has the same text. */
    public static InstanceId ofForeign(ServiceKey service, String id) {
        return hash("foreign " + service.namespace() + ":" + service.name() + "/" + id);
    }

    /** As {@link #ofForeign}, for a frontend's timer. */
    public static InstanceId ofTimer(ServiceKey service, String name) {
        return hash("timer " + service.namespace() + ":" + service.name() + "/" + name);
    }

    private static InstanceId hash(String text) {
        ByteBuffer hash = ByteBuffer.wrap(Secrets.sha256(text.getBytes(UTF_8)));
        long high = (hash.getLong() & ~0xF000L) | 0x8000L;
        long low = (hash.getLong() & (-1L >>> 2)) | Long.MIN_VALUE;
        return InstanceId.of(new UUID(high, low));
    }
}
