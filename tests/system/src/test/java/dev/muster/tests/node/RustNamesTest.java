package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.runtime.Node;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Names;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rust answers on a connection of its own, so an answer shows that it can dial what a node advertises. */
@Tag("long")
class RustNamesTest extends ListenersFixture {
    private static Path program;

    @BeforeAll
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    static void buildThePeer() throws InterruptedException {
        program = RustPeers.build(".", "rust-peer");
    }

    /** Only this process resolves the name under {@code .test}, so Rust must be given its address. */
    @ParameterizedTest
    @CsvSource({
        "tcp,  ::1,       0:0:0:0:0:0:0:1%lo",
        "grpc, ::1,       0::1",
        "tcp,  127.0.0.1, ::FFFF:127.0.0.1",
        "zmq,  127.0.0.1, LocalHost.",
        "quic, 127.0.0.1, rust.muster.test"
    })
    void rustDialsWhatANodeAdvertises(String transport, String bind, String advertised) throws Exception {
        Names.set("rust.muster.test", "127.0.0.1");
        Child rust = closing(Child.start(List.of(program.toString(), transport), Map.of()));
        Node java = closing(listeners(transport).start(bind, 0, advertised));
        assertThat(java.peer(PeerInfo.fromJson(rust.awaitLine("instance_id"))).call(Operation.text("echo"), "found"))
                .isEqualTo("found");
    }
}
