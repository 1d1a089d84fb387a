package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MemoryRegistry;
import dev.muster.discovery.Registry;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.Message;
import dev.muster.node.PeerInfo;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Calls by service to a node whose address does not fit in an endpoint, over a registry that is no hub. */
class LongAddressTest extends NodeFixture {
    private static final int ENTRY_BYTES = 5000;

    private final Registry registry = MemoryRegistry.withoutExpiry();

    /** TCP under another key, with an entry that is padded to be too long. */
    private record Padded(Transport tcp) implements Transport {
        Padded() {
            this(TcpTransport.builder().bind("127.0.0.1", 0).build());
        }

        @Override
        public String key() {
            return "padded";
        }

        @Override
        public byte[] start(Receiver receiver) throws IOException {
            byte[] entry = tcp.start(receiver);
            byte[] padded = Arrays.copyOf(entry, ENTRY_BYTES);
            padded[ENTRY_BYTES - 1] = (byte) entry.length;
            return padded;
        }

        @Override
        public boolean canReach(byte[] entry) {
            return true;
        }

        @Override
        public Connection connect(byte[] entry, Consumer<IOException> onClosed) {
            return tcp.connect(Arrays.copyOf(entry, Byte.toUnsignedInt(entry[ENTRY_BYTES - 1])), onClosed);
        }

        @Override
        public void shutdown() throws InterruptedException {
            tcp.shutdown();
        }
    }

    private Node.Builder padded() {
        return Node.builder().transport(new Padded()).join(registry);
    }

    @Test
    void itIsCalledByATransportThatFitsAndItsWholeAddressThenFailsNoCall() throws Exception {
        Node provider = start(padded().tcp("127.0.0.1", 0));
        provider.handle(WORK, this::blocked);
        provider.serve("s");
        Node caller = start(padded().tcp("127.0.0.1", 0));
        caller.handle(WORK, Message::body);
        Future<String> call = caller.service("s").callAsync(WORK, "answered");
        await().until(() -> started.get() == 1);

        provider.peer(caller.peerInfo()).call(WORK, "its greeting has the whole address");
        await().during(MOMENT).until(() -> !call.isDone());
        release.countDown();

        assertThat(call.get()).isEqualTo("answered");
    }

    @Test
    void ifNoTransportFitsItIsCalledByWhoeverCanLookItUp() {
        Node provider = start(padded());
        provider.handle(WORK, Message::body);
        provider.serve("s");
        Optional<PeerInfo> found = Optional.of(provider.peerInfo());

        assertThat(start(padded().peerLookup(worker -> found)).service("s").call(WORK, "called"))
                .isEqualTo("called");
        assertThat(failure(Outcome.NOT_RUN, start(padded()).service("s").callAsync(WORK, "")))
                .hasMessageContaining("its address is not known");
    }
}
