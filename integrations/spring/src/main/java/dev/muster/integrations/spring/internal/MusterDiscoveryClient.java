package dev.muster.integrations.spring.internal;

import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.util.function.SingletonSupplier;

/** Answers from Views, so only the first question about a service waits. */
final class MusterDiscoveryClient implements DiscoveryClient {
    /** This client comes before the others, because Spring takes the first answer that is not empty. */
    static final int ORDER = -100;

    private final FollowedServices services;
    private final SingletonSupplier<List<DiscoveryClient>> eureka;

    MusterDiscoveryClient(FollowedServices services, ObjectProvider<DiscoveryClient> clients) {
        this.services = services;
        this.eureka = EurekaMerge.clientsAmong(clients);
    }

    @Override
    public String description() {
        return "Muster";
    }

    @Override
    public List<ServiceInstance> getInstances(String service) {
        List<ServiceInstance> ours = services.instances(service).join();
        return EurekaMerge.merge(
                service,
                ours,
                eureka.obtain().stream()
                        .flatMap(client -> client.getInstances(service).stream())
                        .toList());
    }

    @Override
    public List<String> getServices() {
        return services.names().all();
    }

    /** An outage of the registry must fail no health check, so there is nothing to ask it. */
    @Override
    public void probe() {}

    @Override
    public int getOrder() {
        return ORDER;
    }
}
