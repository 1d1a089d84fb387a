package dev.muster.integrations.grpc.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.NoEndpointException;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Selection;
import io.grpc.LoadBalancer.PickResult;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.LoadBalancer.Subchannel;
import io.grpc.LoadBalancer.SubchannelPicker;
import java.util.Map;

/**
 * Picks among the connected endpoints. It asks the View itself and not a copy of its list, so no call goes to an
 * endpoint that the View has dropped, however far the channel lags behind.
 */
final class Picker extends SubchannelPicker {
    private final Map<String, Subchannel> ready;
    private final Selection connected;
    private final Target target;
    private final CallPicks picks;

    /** {@code ready} is keyed by endpoint address, and must not change. */
    Picker(Selection all, Target target, Map<String, Subchannel> ready, CallPicks picks) {
        this.ready = ready;
        this.connected = all.excluding(endpoint -> !ready.containsKey(endpoint.address()));
        this.target = target;
        this.picks = picks;
    }

    @Override
    public PickResult pickSubchannel(PickSubchannelArgs call) {
        try {
            Pick pick = connected.pick(target.keyOf(call.getHeaders()));
            return PickResult.withSubchannel(
                    requireNonNull(ready.get(pick.endpoint().address())),
                    picks.track(pick, call.getMethodDescriptor().getType()));
        } catch (NoEndpointException viewIsAhead) {
            // The change that emptied this selection is about to bring the next picker.
            return PickResult.withNoResult();
        }
    }
}
