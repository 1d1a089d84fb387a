package dev.muster.integrations.grpc;

import static dev.muster.integrations.grpc.internal.Fleet.SERVICE;
import static dev.muster.integrations.grpc.internal.Fleet.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.Nic;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.integrations.grpc.internal.Fleet;
import io.grpc.Server;
import io.grpc.StatusRuntimeException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class GrpcHoldTest {
    @AutoClose
    private final Fleet fleet = new Fleet();

    private GrpcHold.Builder builder(Server server) {
        return GrpcHold.builder(fleet.registry, SERVICE, server);
    }

    private List<Endpoint> listed() {
        return fleet.registry.resolve(SERVICE).endpoints();
    }

    private static CompletableFuture<Withdrawal> beginShutdown(GrpcHold hold) {
        return CompletableFuture.supplyAsync(hold::shutdown, Thread::startVirtualThread);
    }

    @Test
    void itListsTheBoundAddressUnlessToldAnother() throws Exception {
        Server server = fleet.server();
        try (GrpcHold bound = builder(server).weight(7).metadata("zone", "a").start();
                GrpcHold named = builder(server).advertise("a.invalid").start();
                GrpcHold mapped = builder(server).advertise("b.invalid", 443).start();
                GrpcHold unready = builder(server)
                        .advertise("c.invalid")
                        .hold(hold -> hold.readyWhen(() -> false))
                        .start()) {
            assertThat(listed())
                    .containsExactly(
                            Endpoint.of("127.0.0.1", server.getPort())
                                    .withWeight(7)
                                    .withMetadata("zone", "a"),
                            Endpoint.of("a.invalid", server.getPort()),
                            Endpoint.of("b.invalid", 443));
            assertThat(unready.hold().status()).isEqualTo(Hold.Status.NOT_READY);
        }
        assertThat(listed()).isEmpty();
    }

    @Test
    void aServerOnAWildcardIsListedAtOneOfTheMachinesAddresses() throws Exception {
        try (GrpcHold hold = builder(new ClaimsAWildcard()).start()) {
            assertThat(listed()).singleElement().satisfies(endpoint -> {
                assertThat(endpoint.port()).isEqualTo(4000);
                assertThat(Nic.ofThisMachine())
                        .extracting(Nic::address)
                        .contains(Hosts.literal(endpoint.host()).orElseThrow());
            });
        }
    }

    /** Binds nothing. */
    private static final class ClaimsAWildcard extends Server {
        @Override
        public List<InetSocketAddress> getListenSockets() {
            return List.of(new InetSocketAddress(4000));
        }

        @Override
        public Server start() {
            return this;
        }

        @Override
        public Server shutdown() {
            return this;
        }

        @Override
        public Server shutdownNow() {
            return this;
        }

        @Override
        public boolean isShutdown() {
            return false;
        }

        @Override
        public boolean isTerminated() {
            return false;
        }

        @Override
        public boolean awaitTermination(long timeout, TimeUnit unit) {
            return true;
        }

        @Override
        public void awaitTermination() {}
    }

    @Test
    void whatCannotBeDialledIsRefused() throws Exception {
        Server server = fleet.server();
        assertThatThrownBy(() -> builder(fleet.unstarted(0)).start()).hasMessageEndingWith("has not been started");
        assertThatThrownBy(() -> builder(server).advertise("0.0.0.0").start()).hasMessageContaining("wildcard");
        assertThatThrownBy(() -> builder(server).advertise("a.invalid", 0)).hasMessageContaining("port 0");
        assertThat(server.isShutdown()).isFalse();
        assertThatThrownBy(() -> builder(server.shutdown()).start()).hasMessageEndingWith("has been shut down");
        assertThat(listed()).isEmpty();
    }

    @Test
    void theServerStopsOnlyAfterItsCallersLetGo() throws Exception {
        Server server = fleet.server();
        GrpcHold hold = builder(server).start();
        Fleet.OpenCall open = fleet.openUnary(fleet.channel());
        CompletableFuture<Withdrawal> stopped = beginShutdown(hold);
        await().until(() -> listed().isEmpty());
        assertThat(server.isShutdown()).isFalse();

        assertThat(open.finish()).isEqualTo(hold.hold().endpoint().port());
        assertThat(stopped.get().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(server.isTerminated()).isTrue();
        assertThat(hold.shutdown()).isEqualTo(stopped.get());
    }

    @Test
    void anOpenStreamOutlivesTheWithdrawalAndEndsInPeace() throws Exception {
        Server server = fleet.server();
        GrpcHold hold = builder(server).start();
        int port = server.getPort();
        Fleet.OpenCall stream = fleet.openStream(fleet.channel());
        CompletableFuture<Withdrawal> stopped = beginShutdown(hold);
        await().until(server::isShutdown);
        assertThat(stopped).isNotDone();

        assertThat(stream.finish()).isEqualTo(port);
        assertThat(stopped.get().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void aCallThatOutlastsTheBudgetIsCancelled() throws Exception {
        Server server = fleet.server();
        GrpcHold hold = builder(server).budget(Duration.ZERO).start();
        Fleet.OpenCall open = fleet.openUnary(fleet.channel());
        assertThat(hold.shutdown().outcome()).isNotEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThatThrownBy(open.result()::get).hasCauseInstanceOf(StatusRuntimeException.class);
        await().until(() -> server.isTerminated() && listed().isEmpty());
    }

    @Test
    void anInterruptStopsTheServerAtOnceAndIsKept() throws Exception {
        Server server = fleet.server();
        GrpcHold hold = builder(server).budget(Duration.ofDays(1)).start();
        fleet.openStream(fleet.channel());
        Thread.currentThread().interrupt();
        hold.close();
        assertThat(Thread.interrupted()).isTrue();
        await().until(() -> server.isTerminated() && listed().isEmpty());
    }

    @Test
    @Tag("long")
    void theServerStopsThoughTheHubIsDown() throws Exception {
        Server server = fleet.server();
        try (Hub hub = Hub.builder(HubConfig.defaults().withPorts(0, 0)).serve();
                Registry registry = Registry.open(hub.uri())) {
            GrpcHold hold = GrpcHold.builder(registry, SERVICE, server)
                    .budget(Duration.ofSeconds(1))
                    .start();
            hub.close();
            assertThat(hold.shutdown().outcome()).isEqualTo(Withdrawal.Outcome.UNKNOWN);
            await().until(server::isTerminated);
        }
    }
}
