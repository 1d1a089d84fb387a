package dev.muster.hub.client.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class EventParserTest {
    @Test
    void findsTheSameEventsWhereverTheBytesAreCut() {
        byte[] stream =
                ":\n\nevent: added\ndata: \"é\"\n\nid: 1\r\nevent:x\r\ndata:[1,\r\ndata:2]\r\n\r\nevent: cut\ndata: 1\n"
                        .getBytes(UTF_8);
        for (int cut = 0; cut <= stream.length; cut++) {
            EventParser parser = new EventParser(64);
            List<EventParser.Event> events = new ArrayList<>(parser.feed(Arrays.copyOfRange(stream, 0, cut)));
            events.addAll(parser.feed(Arrays.copyOfRange(stream, cut, stream.length)));
            assertThat(events)
                    .extracting(event -> event.name() + " " + event.json().toJson())
                    .containsExactly("added \"é\"", "x [1,2]");
        }
    }

    @Test
    void refusesAnEventPastItsLimit() {
        assertThatThrownBy(() ->
                        new EventParser(64).feed("data: 12345678\n".repeat(9).getBytes(UTF_8)))
                .hasMessageContaining("over 64 bytes");
    }

    @Test
    void anEventOfManyLinesIsNotCopiedForEach() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        byte[] stream = ("data:123456789\n".repeat(10_000) + "\n").getBytes(UTF_8);
        long before = threads.getCurrentThreadAllocatedBytes();

        assertThat(new EventParser(stream.length).feed(stream).getFirst().data())
                .hasSize(99_999);

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(50_000_000);
    }
}
