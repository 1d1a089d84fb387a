package dev.muster.integrations.grpc.internal;

import dev.muster.discovery.View;
import io.grpc.Attributes;
import io.grpc.EquivalentAddressGroup;
import java.util.Map;

/**
 * What the resolver tells the balancer.
 *
 * @param revision the revision of the View's list that the groups were made from
 * @param groups the IP addresses for each endpoint's {@code host:port}
 * @param lookingUp whether some endpoint is missing only because its host is still being looked up
 * @param whyNone what to tell a caller if there are no groups
 */
record ResolvedService(
        View view,
        Target target,
        long revision,
        Map<String, EquivalentAddressGroup> groups,
        boolean lookingUp,
        String whyNone) {
    static final Attributes.Key<ResolvedService> KEY = Attributes.Key.create("muster.service");
}
