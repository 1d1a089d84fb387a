package dev.muster.hub.raft.internal.format;

import dev.muster.hub.server.internal.history.Event;
import java.util.stream.Stream;

/** An event's fields, in order. */
final class HistoryFormat {
    private HistoryFormat() {}

    static void write(Encoder out, Event event) {
        out.text(event.namespace()).text(event.kind());
        Stream.of(event.service(), event.id(), event.address(), event.by(), event.detail(), event.reason())
                .forEachOrdered(text -> out.nullable(text, out::text));
    }

    static Event read(Decoder in) {
        return new Event(
                in.text().intern(),
                in.text().intern(),
                in.nullable(in::text),
                in.nullable(in::text),
                in.nullable(in::text),
                in.nullable(in::text),
                in.nullable(in::text),
                in.nullable(in::text));
    }
}
