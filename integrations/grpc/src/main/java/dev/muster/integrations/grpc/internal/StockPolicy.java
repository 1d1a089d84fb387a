package dev.muster.integrations.grpc.internal;

import dev.muster.discovery.BalancingPolicy;
import io.grpc.LoadBalancer;
import io.grpc.LoadBalancerProvider;
import io.grpc.LoadBalancerRegistry;
import io.grpc.NameResolver;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Stands in for one of gRPC's own policies, so that a channel with a {@code muster:} target gets Muster's balancer for it.
 * Every other channel gets gRPC's balancer itself.
 *
 * <p>A resolver can name a policy only in a service config, which replaces the user's own, and cannot read that to merge the
 * two. So the resolver gives none, and Muster answers to the policies that a channel has by default.
 */
final class StockPolicy extends LoadBalancerProvider {
    private static final int MAX_PRIORITY = 10;

    /** A channel gives its resolver and its balancers the same arguments. */
    private static final Set<NameResolver.Args> MUSTER_CHANNELS =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private final LoadBalancerProvider stock;
    private final BalancingPolicy policy;

    private StockPolicy(LoadBalancerProvider stock, BalancingPolicy policy) {
        this.stock = stock;
        this.policy = policy;
    }

    /** Must run before a channel is built, since that may look its policy up before it makes its resolver. */
    static void install() {
        install("pick_first", BalancingPolicy.RANDOM);
        install("round_robin", BalancingPolicy.ROUND_ROBIN);
    }

    private static synchronized void install(String name, BalancingPolicy policy) {
        LoadBalancerRegistry policies = LoadBalancerRegistry.getDefaultRegistry();
        LoadBalancerProvider stock = policies.getProvider(name);
        if (stock != null && !(stock instanceof StockPolicy)) {
            policies.register(new StockPolicy(stock, policy));
        }
    }

    static void applyTo(NameResolver.Args channel) {
        MUSTER_CHANNELS.add(channel);
    }

    @Override
    public LoadBalancer newLoadBalancer(LoadBalancer.Helper helper) {
        return isMusters(helper) ? new Balancer(helper, policy) : stock.newLoadBalancer(helper);
    }

    private static boolean isMusters(LoadBalancer.Helper helper) {
        try {
            return !MUSTER_CHANNELS.isEmpty() && MUSTER_CHANNELS.contains(helper.getNameResolverArgs());
        } catch (UnsupportedOperationException noChannelsHelper) {
            return false;
        }
    }

    @Override
    public NameResolver.ConfigOrError parseLoadBalancingPolicyConfig(Map<String, ?> config) {
        return stock.parseLoadBalancingPolicyConfig(config);
    }

    @Override
    public String getPolicyName() {
        return stock.getPolicyName();
    }

    @Override
    public int getPriority() {
        return Math.min(stock.getPriority() + 1, MAX_PRIORITY);
    }

    @Override
    public boolean isAvailable() {
        return true;
    }
}
