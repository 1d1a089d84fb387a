package dev.muster.hub.client.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Splits bytes into server-sent events. Comments and fields other than {@code event} and {@code data} are skipped. */
public final class EventParser {
    public record Event(String name, String data) {
        public JsonValue json() {
            return Json.parse(data);
        }
    }

    private final int maxEventBytes;
    private ByteArrayOutputStream line = new ByteArrayOutputStream();
    private String name = "";
    private @Nullable StringBuilder data;

    public EventParser(int maxEventBytes) {
        this.maxEventBytes = maxEventBytes;
    }

    /** The events that these bytes complete. */
    public List<Event> feed(byte[] bytes) {
        List<Event> events = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < bytes.length; i++) {
            if (bytes[i] == '\n') {
                append(bytes, start, i);
                endLine(line.toString(UTF_8), events);
                line = new ByteArrayOutputStream();
                start = i + 1;
            }
        }
        append(bytes, start, bytes.length);
        return events;
    }

    private void append(byte[] bytes, int from, int to) {
        if ((long) line.size() + (data == null ? 0 : data.length()) + to - from > maxEventBytes) {
            throw new MalformedException("an event is over " + maxEventBytes + " bytes");
        }
        line.write(bytes, from, to - from);
    }

    private void endLine(String text, List<Event> events) {
        if (text.isBlank()) {
            if (data != null) {
                events.add(new Event(name, data.toString()));
            }
            name = "";
            data = null;
        } else if (text.startsWith("event:")) {
            name = text.substring("event:".length()).strip();
        } else if (text.startsWith("data:")) {
            data = (data == null ? new StringBuilder() : data.append('\n'))
                    .append(text, "data:".length(), text.length());
        }
    }
}
