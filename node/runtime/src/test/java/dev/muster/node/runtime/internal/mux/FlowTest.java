package dev.muster.node.runtime.internal.mux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.node.internal.StreamTerms;
import dev.muster.node.runtime.internal.stream.StreamFrames;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** A producer and a reader, stepped in a seeded order, with frames and credit delayed between them. */
class FlowTest {
    @Property(tries = 300, seed = "20261225")
    void creditNeverRunsDryRefusesAnHonestFrameOrLetsTheBacklogGrow(@ForAll long seed, @ForAll boolean keepsToBytes) {
        Random random = new Random(seed);
        int wide = 1 + random.nextInt(200);
        StreamTerms terms =
                new StreamTerms("", Duration.ZERO, 1, Math.min(wide, 32), wide, 1 + random.nextInt(5000), 0);
        int largest = 11 + random.nextInt(3000);
        SendWindow producer =
                keepsToBytes ? new SendWindow(wide, terms.bytes()) : new SendWindow(terms.credit(), Long.MAX_VALUE);
        ReceiveWindow reader = new ReceiveWindow(terms);
        Deque<Integer> travelling = new ArrayDeque<>();
        Deque<Integer> unread = new ArrayDeque<>();
        Deque<Integer> grants = new ArrayDeque<>();
        int beat = StreamFrames.HEARTBEAT.length;

        for (int round = 0; round < 300; round++) {
            int step = random.nextInt(5);
            for (int repeat = random.nextInt(40); repeat > 0; repeat--) {
                if ((step == 0 && producer.hasRoom()) || (step == 1 && producer.hasCredit())) {
                    travelling.add(step == 0 ? random.nextInt(largest) : beat);
                    producer.spend(travelling.getLast());
                } else if (step == 2 && !travelling.isEmpty()) {
                    unread.add(travelling.remove());
                    assertThat(reader.receive(unread.getLast())).isTrue();
                } else if (step == 3 && !unread.isEmpty()) {
                    grants.add(reader.take(1, unread.remove()));
                } else if (step == 4 && !grants.isEmpty()) {
                    producer.grant(grants.remove());
                }
            }
            assertThat(unread.stream().mapToLong(size -> size).sum())
                    .isLessThanOrEqualTo(keepsToBytes ? terms.bytes() + largest + (long) wide * beat : 32L * largest);
            if (reader.isSpent() && grants.isEmpty() && !keepsToBytes) {
                assertThat(producer.hasCredit())
                        .as("a silence is excused only if it is forced")
                        .isFalse();
            }
            if (!producer.hasCredit() && travelling.isEmpty() && grants.isEmpty()) {
                assertThat(reader.isSpent()).as("a forced silence is excused").isTrue();
            }
        }
        travelling.forEach(size -> assertThat(reader.receive(size)).isTrue());
        Stream.concat(unread.stream(), travelling.stream()).forEach(size -> grants.add(reader.take(1, size)));
        grants.forEach(producer::grant);
        assertThat(producer.hasRoom()).as("room once all is read").isTrue();
    }

    @Test
    void aProducerThatTakesTheWideCreditMustKeepToTheBytes() {
        ReceiveWindow reader = new ReceiveWindow(new StreamTerms("", Duration.ZERO, 1, 2, 100, 1000, 0));
        assertThat(IntStream.range(0, 4).mapToObj(i -> reader.receive(400))).containsExactly(true, true, true, false);
    }

    @Property(tries = 300, seed = "20261225")
    void framesComeOutOnceAndInOrderHoweverTheyAreShuffledAndRepeated(@ForAll long seed, @ForAll int first) {
        Random random = new Random(seed);
        ReorderBuffer reorder = new ReorderBuffer(first, 7);
        List<Byte> out = new ArrayList<>();
        for (int start = 0; start < 120; start += 8) {
            List<Integer> arriving =
                    new ArrayList<>(IntStream.range(start, start + 8).boxed().toList());
            random.ints(4, 0, start + 8).forEach(arriving::add);
            Collections.shuffle(arriving, random);
            for (int index : arriving) {
                assertThat(reorder.accept(first + index, new byte[] {(byte) index}, frame -> out.add(frame[0])))
                        .isTrue();
            }
            assertThat(reorder.isHolding()).isFalse();
        }
        assertThat(out)
                .isEqualTo(
                        IntStream.range(0, 120).mapToObj(index -> (byte) index).toList());
        assertThat(reorder.accept(first + 128, new byte[0], frame -> {})).isFalse();
    }
}
