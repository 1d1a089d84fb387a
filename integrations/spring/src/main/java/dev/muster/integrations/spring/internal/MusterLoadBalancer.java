package dev.muster.integrations.spring.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Selection;
import dev.muster.discovery.internal.registry.Rules;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.DefaultResponse;
import org.springframework.cloud.client.loadbalancer.EmptyResponse;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.RequestData;
import org.springframework.cloud.client.loadbalancer.RequestDataContext;
import org.springframework.cloud.client.loadbalancer.Response;
import org.springframework.cloud.client.loadbalancer.RetryableRequestContext;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import org.springframework.cloud.loadbalancer.core.SelectedInstanceCallback;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Mono;

/**
 * Muster's balancer in the place of Spring's default. Where the chain of suppliers would only copy the View's list, it picks
 * from the View itself, at a cost that does not depend on the service's size.
 */
final class MusterLoadBalancer implements ReactorServiceInstanceLoadBalancer {
    private final String name;
    private final FollowedServices services;
    private final @Nullable String hashHeader;
    private final SingletonSupplier<SupplierChain> chain;

    /** @param context the service's own */
    MusterLoadBalancer(ConfigurableApplicationContext context) {
        this.name = requireNonNull(LoadBalancerClientFactory.getName(context.getEnvironment()));
        this.services = context.getBean(FollowedServices.class);
        this.hashHeader = context.getBean(MusterProperties.class).discovery().hashHeader();
        this.chain = SingletonSupplier.of(() -> SupplierChain.of(context));
    }

    @Override
    @SuppressWarnings("rawtypes") // Spring's signature.
    public Mono<Response<ServiceInstance>> choose(Request request) {
        SupplierChain suppliers = chain.obtain();
        return Mono.deferContextual(context -> {
            Failover failover = Failover.in(context);
            Mono<ServiceInstance> direct = !suppliers.copiesTheView() || !Rules.isService(name)
                    ? Mono.empty()
                    : Mono.fromFuture(services.find(name))
                            .mapNotNull(
                                    service -> pick(service, service.selection(suppliers.zone()), request, failover));
            // A service that Muster does not have may be another discovery client's.
            return direct.switchIfEmpty(Mono.defer(() -> fromChain(suppliers.supplier(), request, failover)))
                    .<Response<ServiceInstance>>map(DefaultResponse::new)
                    .defaultIfEmpty(new EmptyResponse());
        });
    }

    private Mono<ServiceInstance> fromChain(
            ServiceInstanceListSupplier supplier, Request<?> request, Failover failover) {
        return supplier.get(request)
                .next()
                .filter(instances -> !instances.isEmpty())
                .map(instances -> {
                    ServiceInstance chosen = chooseAmong(instances, request, failover);
                    if (supplier instanceof SelectedInstanceCallback callback) {
                        // The callback keeps what it is given, and must not hand this request's pick to another.
                        callback.selectedServiceInstance(chosen instanceof Instance ours ? ours.withoutPick() : chosen);
                    }
                    return chosen;
                });
    }

    private ServiceInstance chooseAmong(List<ServiceInstance> instances, Request<?> request, Failover failover) {
        Set<Endpoint> ours = new HashSet<>();
        if (instances.get(0) instanceof Instance first
                && instances.stream()
                        .allMatch(each -> each instanceof Instance listed && ours.add(listed.endpoint()))) {
            FollowedService service = first.service();
            Instance picked = pick(service, service.selection(null).where(ours::contains), request, failover);
            if (picked != null) {
                return picked;
            }
        }
        // The list has another registry's instances, or repeats some to weight them, so no View can pick from it.
        long ticket = ThreadLocalRandom.current()
                .nextLong(instances.stream().mapToLong(Instance::weightOf).sum());
        for (ServiceInstance instance : instances) {
            ticket -= Instance.weightOf(instance);
            if (ticket < 0) {
                return instance;
            }
        }
        throw new IllegalStateException("the weights changed during a draw");
    }

    /** Avoids the instances that this request has tried, by Muster's retries or by Spring's, unless there is no other. */
    private @Nullable Instance pick(
            FollowedService service, Selection selection, Request<?> request, Failover failover) {
        Set<String> tried = new HashSet<>(failover.tried());
        if (request.getContext() instanceof RetryableRequestContext retry
                && retry.getPreviousServiceInstance() instanceof Instance previous) {
            tried.add(previous.getInstanceId());
        }
        String key = keyOf(request);
        Pick pick = tried.isEmpty()
                ? null
                : service.open(selection.excluding(endpoint -> tried.contains(endpoint.id())), key);
        pick = pick == null ? service.open(selection, key) : pick;
        return pick == null ? null : Instance.picked(service, pick);
    }

    private @Nullable String keyOf(Request<?> request) {
        RequestData data = request.getContext() instanceof RequestDataContext http ? http.getClientRequest() : null;
        HttpHeaders headers = data == null ? null : data.getHeaders();
        return hashHeader == null || headers == null ? null : headers.getFirst(hashHeader);
    }
}
