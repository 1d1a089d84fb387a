package dev.muster.integrations.grpc.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.View;
import io.grpc.Attributes;
import io.grpc.ConnectivityState;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer;
import io.grpc.ManagedChannel;
import io.grpc.SynchronizationContext;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;

/** Stands in for the channel around a balancer. It dials nothing, and the test sets each connection's state. */
final class FakeChannel extends LoadBalancer.Helper {
    final List<LoadBalancer.SubchannelStateListener> connections = new ArrayList<>();
    final List<ConnectivityState> states = new CopyOnWriteArrayList<>();
    LoadBalancer.SubchannelPicker picker;
    private final SynchronizationContext context;
    private final ScheduledExecutorService timer;

    FakeChannel(SynchronizationContext context, ScheduledExecutorService timer) {
        this.context = context;
        this.timer = timer;
    }

    /** What the resolver would make of the View's present list. */
    static LoadBalancer.ResolvedAddresses resolve(View view) {
        Map<String, EquivalentAddressGroup> groups = new HashMap<>();
        for (Endpoint endpoint : view.endpoints()) {
            groups.put(
                    endpoint.address(),
                    new EquivalentAddressGroup(InetSocketAddress.createUnresolved(endpoint.host(), 80)));
        }
        ResolvedService service = new ResolvedService(
                view, new Target(view.service(), null, null, null), view.revision(), groups, false, "");
        return LoadBalancer.ResolvedAddresses.newBuilder()
                .setAddresses(List.copyOf(groups.values()))
                .setAttributes(Attributes.newBuilder()
                        .set(ResolvedService.KEY, service)
                        .build())
                .build();
    }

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
        this.picker = picker;
    }

    @Override
    public void refreshNameResolution() {}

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
