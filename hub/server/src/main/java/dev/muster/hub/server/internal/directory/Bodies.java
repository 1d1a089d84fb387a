package dev.muster.hub.server.internal.directory;

import dev.muster.discovery.internal.json.Json;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The directory's JSON and event frames, joined from members that are already encoded. Frames end in LF, never CRLF. */
final class Bodies {
    private Bodies() {}

    static int bytesInArray(@Nullable Member member) {
        return member == null ? 0 : member.json().length + 1;
    }

    /** The members' size is given, since past 4 MiB a buffer grows by steps that each copy the whole. */
    static Buffer endpoints(String generation, long revision, Collection<Member> members, int memberBytes) {
        Buffer body = Buffer.buffer(96 + generation.length() + memberBytes);
        body.appendString("{\"generation\":" + Json.text(generation) + ",\"revision\":" + revision + ",\"endpoints\":");
        return appendArray(body, members).appendString("}");
    }

    /** Merged changes: whatever each id ended as. */
    static Buffer change(long revision, Collection<Change.OfEndpoint> changes) {
        List<Member> put = new ArrayList<>();
        List<String> removed = new ArrayList<>();
        int bytes = 0;
        for (Change.OfEndpoint change : changes) {
            bytes += change.bytes();
            if (change.member() != null) {
                put.add(change.member());
            } else {
                removed.add(change.id());
            }
        }
        Buffer body = Buffer.buffer(bytes).appendString("{\"revision\":" + revision + ",\"put\":");
        return appendArray(body, put).appendString(",\"removed\":" + Json.text(removed) + "}");
    }

    static Buffer frame(String event, @Nullable Object tree) {
        return Buffer.buffer("event: " + event + "\ndata: " + Json.text(tree) + "\n\n");
    }

    /** Frames a JSON object. On a stream of many services, {@code service} is put first in it. */
    static Buffer frame(String event, @Nullable String service, Buffer object) {
        return Buffer.buffer(object.length() + 192)
                .appendString(
                        "event: " + event + "\ndata: {" + (service == null ? "" : "\"service\":\"" + service + "\","))
                .appendBuffer(object, 1, object.length() - 1)
                .appendString("\n\n");
    }

    private static Buffer appendArray(Buffer out, Collection<Member> members) {
        out.appendString("[");
        boolean first = true;
        for (Member member : members) {
            if (!first) {
                out.appendByte((byte) ',');
            }
            out.appendBytes(member.json());
            first = false;
        }
        return out.appendString("]");
    }
}
