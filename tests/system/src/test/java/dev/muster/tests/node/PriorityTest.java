package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.node.CallException;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nodes with several transports. */
class PriorityTest {
    private static final Operation<String, String> ECHO = Operation.text("echo");

    private final Set<String> dialled = ConcurrentHashMap.newKeySet();

    private record Watched(Transport inner, Set<String> dialled) implements Transport {
        @Override
        public String key() {
            return inner.key();
        }

        @Override
        public byte[] start(Receiver receiver) throws IOException {
            return inner.start(receiver);
        }

        @Override
        public boolean canReach(byte[] entry) {
            return inner.canReach(entry);
        }

        @Override
        public Connection connect(byte[] entry, Consumer<IOException> onClosed) {
            dialled.add(key());
            return inner.connect(entry, onClosed);
        }

        @Override
        public void shutdown() throws InterruptedException {
            inner.shutdown();
        }
    }

    private static Node start(String keys, Set<String> dialled) {
        Node.Builder builder = Node.builder();
        Stream.of(keys.split(" ")).forEach(key -> builder.transport(new Watched(Loopback.transport(key), dialled)));
        return builder.start();
    }

    @ParameterizedTest
    @CsvSource({
        "quic grpc zmq tcp, tcp zmq grpc quic, quic, tcp",
        "quic zmq grpc,     tcp grpc zmq,      zmq,  grpc",
        "tcp grpc,          grpc quic,         grpc, grpc"
    })
    void eachSendsOverItsOwnFirstTransportThatTheOtherHas(
            String callers, String servers, String request, String reply) {
        Set<String> dialledBack = ConcurrentHashMap.newKeySet();
        try (Node server = start(servers, dialledBack);
                Node caller = start(callers, dialled)) {
            server.handle(ECHO, Message::body);

            assertThat(caller.peer(server.peerInfo()).call(ECHO, "hi")).isEqualTo("hi");

            assertThat(dialled).containsExactly(request);
            assertThat(dialledBack).containsExactly(reply);
        }
    }

    @Test
    void withNoneInCommonACallIsNotRunAndNothingIsDialled() {
        try (Node server = start("zmq", dialled);
                Node caller = start("tcp", dialled)) {
            Future<String> call = caller.peer(server.peerInfo()).callAsync(ECHO, "");

            assertThat(NodeFixture.failure(CallException.Outcome.NOT_RUN, call)).hasMessageContaining("transport");
            assertThat(dialled).isEmpty();
        }
    }
}
