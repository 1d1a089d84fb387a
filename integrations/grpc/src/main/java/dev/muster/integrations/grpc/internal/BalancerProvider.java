package dev.muster.integrations.grpc.internal;

import dev.muster.discovery.BalancingPolicy;
import io.grpc.LoadBalancer;
import io.grpc.LoadBalancerProvider;

/** Gives gRPC the load-balancing policy {@code muster}. */
public final class BalancerProvider extends LoadBalancerProvider {
    private static final String POLICY = "muster";

    @Override
    public boolean isAvailable() {
        return true;
    }

    @Override
    public int getPriority() {
        return 5;
    }

    @Override
    public String getPolicyName() {
        return POLICY;
    }

    @Override
    public LoadBalancer newLoadBalancer(LoadBalancer.Helper helper) {
        return new Balancer(helper, BalancingPolicy.RANDOM);
    }
}
