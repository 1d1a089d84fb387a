package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Joins a service's instances in Muster with those that are only in Eureka, while a fleet moves. */
final class EurekaMerge {
    /** The key, in an instance's Eureka metadata, of the service under which it is also in Muster. */
    static final String MARK = "muster-service";

    private EurekaMerge() {}

    /** The clients that answer from Eureka's local copy, and so cost no round trip. Looked up at first use. */
    static <T> SingletonSupplier<List<T>> clientsAmong(ObjectProvider<T> clients) {
        return SingletonSupplier.of(
                () -> clients.stream().filter(EurekaMerge::isEurekas).toList());
    }

    static boolean isEurekas(Object client) {
        return ClassUtils.getUserClass(client).getName().startsWith("org.springframework.cloud.netflix.eureka.");
    }

    /**
     * An instance that registers in both is taken from Muster alone, because Eureka goes on listing it after it has withdrawn.
     * If that leaves none, Spring's composite client goes on to ask Eureka, and takes all that it has.
     */
    static List<ServiceInstance> merge(String service, List<ServiceInstance> ours, List<ServiceInstance> eurekas) {
        if (eurekas.isEmpty()) {
            return ours;
        }
        Set<String> listed = ours.stream().map(EurekaMerge::address).collect(Collectors.toSet());
        return Stream.concat(
                        ours.stream(),
                        eurekas.stream()
                                .filter(instance ->
                                        !isMarked(instance, service) && !listed.contains(address(instance))))
                .toList();
    }

    private static boolean isMarked(ServiceInstance instance, String service) {
        Map<String, String> metadata = instance.getMetadata();
        return metadata != null && service.equalsIgnoreCase(metadata.get(MARK));
    }

    /** The same for each spelling. Eureka holds whatever text an instance gave it, which need not be a host. */
    private static String address(ServiceInstance instance) {
        if (instance instanceof Instance ours) {
            return ours.address();
        }
        String host = String.valueOf(instance.getHost());
        String address =
                host.startsWith("[") ? host + ":" + instance.getPort() : Hosts.address(host, instance.getPort());
        try {
            return Instance.addressOf(Endpoint.parse(address));
        } catch (MalformedException noHost) {
            return address;
        }
    }
}
