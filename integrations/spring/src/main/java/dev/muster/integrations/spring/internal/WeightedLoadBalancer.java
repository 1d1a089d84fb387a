package dev.muster.integrations.spring.internal;

import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.DefaultResponse;
import org.springframework.cloud.client.loadbalancer.EmptyResponse;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.Response;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import org.springframework.cloud.loadbalancer.core.SelectedInstanceCallback;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Mono;

/** Takes turns among instances of one weight, as Spring's default does, and otherwise draws in proportion to weight. */
final class WeightedLoadBalancer implements ReactorServiceInstanceLoadBalancer {
    private final SingletonSupplier<ServiceInstanceListSupplier> source;
    private final AtomicInteger turn =
            new AtomicInteger(ThreadLocalRandom.current().nextInt());

    WeightedLoadBalancer(ObjectProvider<ServiceInstanceListSupplier> source) {
        this.source = SingletonSupplier.of(source::getObject);
    }

    @Override
    @SuppressWarnings("rawtypes") // Spring's signature.
    public Mono<Response<ServiceInstance>> choose(Request request) {
        ServiceInstanceListSupplier supplier = source.obtain();
        return supplier.get(request).next().map(instances -> {
            if (instances.isEmpty()) {
                return new EmptyResponse();
            }
            ServiceInstance chosen = draw(instances);
            if (supplier instanceof SelectedInstanceCallback callback) {
                callback.selectedServiceInstance(chosen);
            }
            return new DefaultResponse(chosen);
        });
    }

    private ServiceInstance draw(List<ServiceInstance> instances) {
        var weights = instances.stream().mapToInt(Instance::weightOf).summaryStatistics();
        if (weights.getMin() == weights.getMax()) {
            return instances.get(Math.floorMod(turn.getAndIncrement(), instances.size()));
        }
        long ticket = ThreadLocalRandom.current().nextLong(weights.getSum());
        for (ServiceInstance instance : instances) {
            ticket -= Instance.weightOf(instance);
            if (ticket < 0) {
                return instance;
            }
        }
        throw new IllegalStateException("the weights changed during a draw");
    }
}
