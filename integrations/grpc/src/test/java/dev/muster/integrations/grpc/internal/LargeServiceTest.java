package dev.muster.integrations.grpc.internal;

import static dev.muster.integrations.grpc.internal.Fleet.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.BalancingPolicy;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.View;
import io.grpc.ConnectivityState;
import io.grpc.ConnectivityStateInfo;
import io.grpc.NameResolver;
import io.grpc.Status;
import io.grpc.SynchronizationContext;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The resolver and the balancer with no channel around them, so nothing is dialled. */
class LargeServiceTest {
    private static final int SIZE = 500;

    @AutoClose
    private final Fleet fleet = new Fleet();

    @AutoClose("shutdownNow")
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    private final List<Throwable> failures = new CopyOnWriteArrayList<>();
    private final SynchronizationContext context =
            new SynchronizationContext((thread, failure) -> failures.add(failure));

    @BeforeEach
    void listEndpoints() {
        IntStream.range(0, SIZE).forEach(i -> fleet.list(Endpoint.of("h" + i + ".invalid", 80)));
    }

    @Test
    void lookupsThatEndTogetherShareAList() {
        List<Integer> listSizes = new CopyOnWriteArrayList<>();
        NameResolver.Args args = NameResolver.Args.newBuilder()
                .setDefaultPort(80)
                .setProxyDetector(address -> null)
                .setSynchronizationContext(context)
                .setScheduledExecutorService(timer)
                .setOffloadExecutor(Runnable::run)
                .setServiceConfigParser(new NameResolver.ServiceConfigParser() {
                    @Override
                    public NameResolver.ConfigOrError parseServiceConfig(Map<String, ?> config) {
                        return NameResolver.ConfigOrError.fromConfig(config);
                    }
                })
                .build();
        Resolver resolver = new Resolver(
                fleet.registry,
                new Target(Fleet.SERVICE, null, null, null),
                args,
                host -> List.of(InetAddress.getLoopbackAddress()));

        context.execute(() -> resolver.start(new NameResolver.Listener2() {
            @Override
            public void onResult(NameResolver.ResolutionResult result) {
                listSizes.add(result.getAddressesOrError().getValue().size());
            }

            @Override
            public void onError(Status error) {
                failures.add(error.asException());
            }
        }));
        await().until(() -> listSizes.contains(SIZE));
        context.execute(resolver::shutdown);

        assertThat(listSizes).hasSizeLessThan(SIZE / 5);
        assertThat(failures).isEmpty();
    }

    @Test
    void connectionsThatComeUpTogetherShareAPicker() throws Exception {
        try (View view = View.follow(fleet.registry, Fleet.SERVICE).awaitLoaded(Duration.ofSeconds(30))) {
            FakeChannel channel = new FakeChannel(context, timer);
            Balancer balancer = new Balancer(channel, BalancingPolicy.RANDOM);

            context.execute(() -> {
                balancer.acceptResolvedAddresses(FakeChannel.resolve(view));
                channel.connections.forEach(connection ->
                        connection.onSubchannelState(ConnectivityStateInfo.forNonError(ConnectivityState.READY)));
            });
            await().until(() -> channel.states.contains(ConnectivityState.READY));
            context.execute(balancer::shutdown);

            assertThat(channel.states).containsExactly(ConnectivityState.CONNECTING, ConnectivityState.READY);
            assertThat(failures).isEmpty();
        }
    }
}
