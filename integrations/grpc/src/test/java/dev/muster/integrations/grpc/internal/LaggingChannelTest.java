package dev.muster.integrations.grpc.internal;

import static dev.muster.integrations.grpc.internal.Fleet.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.BalancingPolicy;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.View;
import io.grpc.ConnectivityStateInfo;
import io.grpc.LoadBalancer.PickResult;
import io.grpc.Status;
import io.grpc.SynchronizationContext;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LaggingChannelTest {
    @AutoClose
    private final Fleet fleet = new Fleet();

    @AutoClose("shutdownNow")
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    private final SynchronizationContext context = new SynchronizationContext((thread, failure) -> {
        throw new AssertionError(failure);
    });

    @Test
    void callsWaitForANewerListInPlaceOfFailingOnAnOldOne() throws Exception {
        fleet.list(Endpoint.of("old.invalid", 80));
        try (View view = View.follow(fleet.registry, Fleet.SERVICE).awaitLoaded(Duration.ofSeconds(30))) {
            FakeChannel channel = new FakeChannel(context, timer);
            Balancer balancer = new Balancer(channel, BalancingPolicy.RANDOM);
            context.execute(() -> {
                balancer.acceptResolvedAddresses(FakeChannel.resolve(view));
                channel.connections
                        .getFirst()
                        .onSubchannelState(ConnectivityStateInfo.forTransientFailure(Status.UNAVAILABLE));
            });
            assertThat(channel.picker.pickSubchannel(null).getStatus().getDescription())
                    .contains("can be reached");

            fleet.list(Endpoint.of("new.invalid", 80));
            await().until(() -> view.endpoints().size() == 2);

            assertThat(channel.picker.pickSubchannel(null)).isEqualTo(PickResult.withNoResult());
        }
    }
}
