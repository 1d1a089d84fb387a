package dev.muster.node.ucx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MalformedException;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.runtime.Node;
import dev.muster.node.spi.Transport;
import dev.muster.node.ucx.internal.UcxEndpoint;
import dev.muster.tests.servers.Child;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class UcxStartTest {
    private static final Operation<byte[], byte[]> ECHO = UcxFixture.ECHO;

    /** Runs where jucx has no native library. */
    static final class WithoutUcx {
        private WithoutUcx() {}

        public static void main(String[] args) {
            for (int attempt = 0; attempt < 2; attempt++) {
                UcxTransport.Builder ucx = UcxTransport.builder().lanes("tcp").devices("lo");
                try (Node node = Node.builder()
                        .tcp("127.0.0.1", 0)
                        .transport(ucx.build())
                        .start()) {
                    System.out.println("started " + node.peerInfo());
                } catch (UncheckedIOException e) {
                    System.out.println(e.getMessage());
                }
            }
            try (Node node = Node.builder().tcp("127.0.0.1", 0).start()) {
                node.handle(ECHO, Message::body);
                System.out.println("echoed " + node.peer(node.peerInfo()).call(ECHO, new byte[1 << 20]).length);
            }
        }
    }

    @Test
    @Tag("long")
    void aMissingNativeLibraryIsNamedEachTimeAndTheRestWorks() throws Exception {
        List<String> command = new ArrayList<>(Child.java(WithoutUcx.class));
        command.add(1, "-Dos.arch=unheard_of");
        try (Child child = Child.start(command, Map.of())) {
            assertThat(child.awaitExit()).as("%s", child).isZero();
            assertThat(child.out()).hasSize(3).endsWith("echoed 1048576");
            assertThat(child.out().subList(0, 2))
                    .allMatch(line -> line.startsWith("the ucx transport needs UCX's native libraries"));
        }
    }

    @Test
    void settingsAreCheckedAtOnce() {
        assertThatThrownBy(() -> UcxTransport.builder().lanes("tcp, cma")).isInstanceOf(MalformedException.class);
        assertThatThrownBy(() -> UcxTransport.builder().devices("")).isInstanceOf(MalformedException.class);
        assertThatThrownBy(() -> UcxTransport.builder().maxRegisteredBytes(-1)).isInstanceOf(MalformedException.class);
    }

    @Test
    @Tag("long")
    void aLaneThatDoesNotExistIsAClearError() {
        Node.Builder builder =
                Node.builder().transport(Ucx.TCP.builder().lanes("pigeon").build());
        assertThatThrownBy(builder::start).hasMessageContaining("UCX cannot start with the lanes and devices given");
    }

    @Test
    @Tag("long")
    void aDamagedEntryOrOneWithNoLaneInCommonIsNeverDialled() throws Exception {
        UcxEndpoint transport = (UcxEndpoint) Ucx.TCP.builder().build();
        try (Node node = Node.builder().transport(transport).start();
                Node other = Node.builder()
                        .transport(Ucx.SHARED_MEMORY.builder().build())
                        .start()) {
            byte[] own = node.peerInfo().address().entries().get("ucx");
            byte[] foreign = other.peerInfo().address().entries().get("ucx");
            for (byte[] entry : List.of(new byte[0], Arrays.copyOf(own, own.length / 2), foreign)) {
                assertThat(transport.canReach(entry)).isFalse();
                CompletableFuture<IOException> closed = new CompletableFuture<>();
                transport.connect(entry, closed::complete);
                assertThat(closed.get()).hasMessageMatching("cannot connect: .*(ucx entry|no lane in common).*");
            }
        }
    }

    @Test
    @Tag("long")
    void memoryIsReadByUcxWhileMessagesGoByAnotherTransportUnlessThatIsTurnedOff() {
        try (Node owner = besideTcp(Ucx.TCP_AND_CMA.builder().build())) {
            owner.handle(ECHO, Message::body);
            for (long bound : new long[] {0, 8 << 20}) {
                UcxEndpoint transport = (UcxEndpoint)
                        Ucx.TCP_AND_CMA.builder().maxRegisteredBytes(bound).build();
                try (Node caller = besideTcp(transport)) {
                    UcxFixture.assertPattern(
                            caller.peer(owner.peerInfo()).call(ECHO, UcxFixture.pattern(1 << 20)), 1 << 20);
                    assertThat(transport.bytesRead()).isEqualTo(bound == 0 ? 0 : 1 << 20);
                }
            }
        }
    }

    private static Node besideTcp(Transport ucx) {
        return Node.builder().tcp("127.0.0.1", 0).transport(ucx).start();
    }

    /** The contract counts threads and files. This counts what only UCX could leave. */
    @ParameterizedTest
    @EnumSource(names = {"TCP_AND_CMA", "SHARED_MEMORY"})
    @Tag("long")
    void aHundredStartsAndStopsWithRdmaLeaveNoMappingOrDirectMemory(Ucx ucx) throws Exception {
        UcxEndpoint lasting = (UcxEndpoint) ucx.builder().build();
        try (Node server = Node.builder().transport(lasting).start()) {
            server.handle(ECHO, Message::body);
            visit(ucx, server.peerInfo(), 10);
            long segments = sharedSegments();
            long direct = directBytes();
            visit(ucx, server.peerInfo(), 100);
            await().untilAsserted(() -> {
                assertThat(lasting.registrations()).isZero();
                assertThat(sharedSegments()).isLessThanOrEqualTo(segments + 10);
                // One payload left behind each time would be 100 MiB.
                assertThat(directBytes()).isLessThan(direct + (32 << 20));
            });
            assertThat(lasting.bytesRead()).isEqualTo(110L << 20);
        }
    }

    private static void visit(Ucx ucx, PeerInfo server, int times) {
        for (int i = 0; i < times; i++) {
            UcxEndpoint transport = (UcxEndpoint) ucx.builder().build();
            try (Node node = Node.builder().transport(transport).start()) {
                assertThat(node.peer(server).call(ECHO, new byte[1 << 20]).length)
                        .isEqualTo(1 << 20);
            }
            assertThat(transport.registrations()).isZero();
        }
    }

    private static long sharedSegments() throws IOException {
        try (Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"))) {
            return mappings.filter(mapping -> mapping.contains("SYSV")).count();
        }
    }

    private static long directBytes() {
        return UnpooledByteBufAllocator.DEFAULT.metric().usedDirectMemory()
                + ((ByteBufAllocatorMetricProvider) ByteBufAllocator.DEFAULT)
                        .metric()
                        .usedDirectMemory();
    }
}
