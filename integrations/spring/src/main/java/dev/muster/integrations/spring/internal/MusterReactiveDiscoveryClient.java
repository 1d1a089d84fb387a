package dev.muster.integrations.spring.internal;

import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** As {@link MusterDiscoveryClient}, without blocking its subscriber. */
final class MusterReactiveDiscoveryClient implements ReactiveDiscoveryClient {
    private final FollowedServices services;
    private final SingletonSupplier<List<ReactiveDiscoveryClient>> eureka;

    MusterReactiveDiscoveryClient(FollowedServices services, ObjectProvider<ReactiveDiscoveryClient> clients) {
        this.services = services;
        this.eureka = EurekaMerge.clientsAmong(clients);
    }

    @Override
    public String description() {
        return "Muster";
    }

    @Override
    public Flux<ServiceInstance> getInstances(String service) {
        return Mono.fromFuture(() -> services.instances(service))
                .flatMap(ours -> Flux.fromIterable(eureka.obtain())
                        .concatMap(client -> client.getInstances(service))
                        .collectList()
                        .map(eurekas -> EurekaMerge.merge(service, ours, eurekas)))
                .flatMapMany(MusterReactiveDiscoveryClient::emit);
    }

    /** A subscriber will call {@code getUri()}, so an instance that blocks there is not handed over on an event loop. */
    private static Flux<ServiceInstance> emit(List<ServiceInstance> instances) {
        Flux<ServiceInstance> all = Flux.fromIterable(instances);
        return instances.stream().anyMatch(Instance::needsLookup) ? all.publishOn(Schedulers.boundedElastic()) : all;
    }

    @Override
    public Flux<String> getServices() {
        return Mono.fromSupplier(services.names()::all)
                .subscribeOn(Schedulers.boundedElastic())
                .flatMapIterable(names -> names);
    }

    @Override
    public Mono<Void> reactiveProbe() {
        return Mono.empty();
    }

    @Override
    public int getOrder() {
        return MusterDiscoveryClient.ORDER;
    }
}
