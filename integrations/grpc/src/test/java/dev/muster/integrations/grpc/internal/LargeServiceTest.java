package dev.muster.integrations.grpc.internal;

import static dev.muster.integrations.grpc.internal.Fleet.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.View;
import io.grpc.Attributes;
import io.grpc.ConnectivityState;
import io.grpc.ConnectivityStateInfo;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer;
import io.grpc.ManagedChannel;
import io.grpc.NameResolver;
import io.grpc.Status;
import io.grpc.SynchronizationContext;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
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
        Resolver resolver =
                new Resolver(fleet.registry, Fleet.SERVICE, args, host -> List.of(InetAddress.getLoopbackAddress()));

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
            Map<String, EquivalentAddressGroup> groups = new HashMap<>();
            view.endpoints()
                    .forEach(endpoint -> groups.put(
                            endpoint.address(),
                            new EquivalentAddressGroup(InetSocketAddress.createUnresolved(endpoint.host(), 80))));
            Unconnected channel = new Unconnected();
            Balancer balancer = new Balancer(channel);

            context.execute(() -> {
                balancer.acceptResolvedAddresses(LoadBalancer.ResolvedAddresses.newBuilder()
                        .setAddresses(List.copyOf(groups.values()))
                        .setAttributes(Attributes.newBuilder()
                                .set(ResolvedService.KEY, new ResolvedService(view, groups, false, ""))
                                .build())
                        .build());
                channel.connections.forEach(connection ->
                        connection.onSubchannelState(ConnectivityStateInfo.forNonError(ConnectivityState.READY)));
            });
            await().until(() -> channel.states.contains(ConnectivityState.READY));
            context.execute(balancer::shutdown);

            assertThat(channel.states).containsExactly(ConnectivityState.CONNECTING, ConnectivityState.READY);
            assertThat(failures).isEmpty();
        }
    }

    private final class Unconnected extends LoadBalancer.Helper {
        final List<LoadBalancer.SubchannelStateListener> connections = new ArrayList<>();
        final List<ConnectivityState> states = new CopyOnWriteArrayList<>();

        @Override
        public LoadBalancer.Subchannel createSubchannel(LoadBalancer.CreateSubchannelArgs args) {
            return new LoadBalancer.Subchannel() {
                @Override
                public void start(LoadBalancer.SubchannelStateListener listener) {
                    connections.add(listener);
                }

                @Override
                public void requestConnection() {}

                @Override
                public void shutdown() {}

                @Override
                public Attributes getAttributes() {
                    return Attributes.EMPTY;
                }
            };
        }

        @Override
        public void updateBalancingState(ConnectivityState state, LoadBalancer.SubchannelPicker picker) {
            states.add(state);
        }

        @Override
        public SynchronizationContext getSynchronizationContext() {
            return context;
        }

        @Override
        public ScheduledExecutorService getScheduledExecutorService() {
            return timer;
        }

        @Override
        public ManagedChannel createOobChannel(EquivalentAddressGroup group, String authority) {
            throw new UnsupportedOperationException();
        }

        @Override
        public String getAuthority() {
            return Fleet.SERVICE;
        }
    }
}
