package dev.muster.integrations.grpc.internal;

import static io.grpc.ConnectivityState.CONNECTING;
import static io.grpc.ConnectivityState.IDLE;
import static io.grpc.ConnectivityState.READY;
import static io.grpc.ConnectivityState.TRANSIENT_FAILURE;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.BalancingPolicy;
import dev.muster.discovery.MonotonicClock;
import io.grpc.ConnectivityStateInfo;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer;
import io.grpc.Status;
import io.grpc.SynchronizationContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a connection to each endpoint, and gives those that are ready to a {@link Picker}. Runs in the channel's
 * synchronization context.
 */
final class Balancer extends LoadBalancer {
    private final Helper helper;
    private final BalancingPolicy policy;
    private final Map<String, Connection> connections = new HashMap<>();
    private final CallPicks picks = new CallPicks(MonotonicClock.system());
    private final Throttle pickerUpdates;
    private SynchronizationContext.ScheduledHandle nextSweep;
    private @Nullable ResolvedService service;

    /** @param policy for a target that names none */
    Balancer(Helper helper, BalancingPolicy policy) {
        this.policy = policy;
        this.helper = helper;
        this.pickerUpdates = new Throttle(
                helper.getSynchronizationContext(), helper.getScheduledExecutorService(), this::updatePicker);
        this.nextSweep = sweepLater();
    }

    private SynchronizationContext.ScheduledHandle sweepLater() {
        return helper.getSynchronizationContext()
                .schedule(this::sweep, 1, SECONDS, helper.getScheduledExecutorService());
    }

    private void sweep() {
        picks.sweep();
        nextSweep = sweepLater();
    }

    /** Before 1.60, grpc-java calls this in place of {@link #acceptResolvedAddresses}. */
    @Override
    @SuppressWarnings("deprecation")
    public void handleResolvedAddresses(ResolvedAddresses resolved) {
        acceptResolvedAddresses(resolved);
    }

    @Override
    @SuppressWarnings("deprecation")
    public boolean canHandleEmptyAddressListFromNameResolution() {
        return true;
    }

    @Override
    public Status acceptResolvedAddresses(ResolvedAddresses resolved) {
        ResolvedService next = resolved.getAttributes().get(ResolvedService.KEY);
        if (next == null) {
            Status misuse = Status.UNAVAILABLE.withDescription("the policy muster needs a muster:///SERVICE target");
            fail(misuse);
            return misuse;
        }
        service = next;
        for (String address : List.copyOf(connections.keySet())) {
            if (!next.groups().containsKey(address)) {
                requireNonNull(connections.remove(address)).close();
            }
        }
        next.groups().forEach((address, group) -> {
            Connection known = connections.get(address);
            if (known == null) {
                connections.put(address, new Connection(group));
            } else if (!known.subchannel.getAddresses().equals(group)) {
                known.subchannel.updateAddresses(List.of(group));
            }
        });
        updatePicker();
        return Status.OK;
    }

    @Override
    public void handleNameResolutionError(Status error) {
        if (service == null) {
            fail(error);
        }
    }

    @Override
    public void shutdown() {
        nextSweep.cancel();
        pickerUpdates.cancel();
        connections.values().forEach(Connection::close);
        connections.clear();
    }

    /** Calls wait while any endpoint is on its first attempt to connect, and fail only when all have failed. */
    private void updatePicker() {
        ResolvedService current = requireNonNull(service);
        Map<String, Subchannel> ready = new HashMap<>();
        boolean connecting = current.lookingUp();
        Status failure = null;
        for (Map.Entry<String, Connection> entry : connections.entrySet()) {
            ConnectivityStateInfo info = entry.getValue().info;
            switch (info.getState()) {
                case READY -> ready.put(entry.getKey(), entry.getValue().subchannel);
                case IDLE, CONNECTING -> connecting = true;
                case TRANSIENT_FAILURE, SHUTDOWN -> failure = info.getStatus();
            }
        }
        if (!ready.isEmpty()) {
            helper.updateBalancingState(
                    READY, new Picker(current.target().select(current.view(), policy), current.target(), ready, picks));
        } else if (connecting) {
            helper.updateBalancingState(CONNECTING, picker(PickResult::withNoResult));
        } else if (failure != null) {
            fail(Status.UNAVAILABLE
                    .withDescription("no endpoint of " + current.view().service() + " can be reached: "
                            + failure.getDescription())
                    .withCause(failure.getCause()));
        } else {
            fail(Status.UNAVAILABLE.withDescription(current.whyNone()));
        }
    }

    /**
     * A View lets go of an endpoint before the channel hears of it, so the failure may be that of a server that has left.
     * While the View is ahead, calls wait for the picker that its list will bring.
     */
    private void fail(Status status) {
        ResolvedService known = service;
        helper.updateBalancingState(
                TRANSIENT_FAILURE,
                picker(() -> known != null && known.view().revision() != known.revision()
                        ? PickResult.withNoResult()
                        : PickResult.withError(status)));
    }

    private static SubchannelPicker picker(Supplier<PickResult> result) {
        return new SubchannelPicker() {
            @Override
            public PickResult pickSubchannel(PickSubchannelArgs call) {
                return result.get();
            }
        };
    }

    private final class Connection {
        private final Subchannel subchannel;
        private ConnectivityStateInfo info = ConnectivityStateInfo.forNonError(CONNECTING);
        private boolean closed;

        Connection(EquivalentAddressGroup group) {
            subchannel = helper.createSubchannel(
                    CreateSubchannelArgs.newBuilder().setAddresses(group).build());
            subchannel.start(this::changed);
            subchannel.requestConnection();
        }

        private void changed(ConnectivityStateInfo next) {
            if (closed) {
                return;
            }
            if (next.getState() == IDLE) {
                subchannel.requestConnection();
            }
            if (next.getState() == IDLE || next.getState() == TRANSIENT_FAILURE) {
                helper.refreshNameResolution();
            }
            // A failed endpoint counts as failed until it connects, or calls would wait through each of its retries.
            boolean retrying = next.getState() == IDLE || next.getState() == CONNECTING;
            if (!retrying || info.getState() != TRANSIENT_FAILURE) {
                info = next;
                pickerUpdates.request(connections.size());
            }
        }

        /** The calls that it carries run to their end. */
        void close() {
            closed = true;
            subchannel.shutdown();
        }
    }
}
