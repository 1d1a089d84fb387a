package dev.muster.integrations.spring.internal;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClient;
import org.springframework.cloud.client.loadbalancer.LoadBalancerRequest;
import org.springframework.cloud.client.loadbalancer.LoadBalancerRequestFactory;
import org.springframework.cloud.client.loadbalancer.LoadBalancerRequestTransformer;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.util.ReflectionUtils;

/** Makes each try of a {@code RestClient} or {@code RestTemplate} request like the first, for the interceptors that follow the balancer's. */
final class RepeatableRequests extends LoadBalancerRequestFactory {
    RepeatableRequests(LoadBalancerClient balancer, List<LoadBalancerRequestTransformer> transformers) {
        super(balancer, transformers);
    }

    @Override
    public LoadBalancerRequest<ClientHttpResponse> createRequest(
            HttpRequest request, byte[] body, ClientHttpRequestExecution execution) {
        Map<String, List<String>> headers = new LinkedHashMap<>();
        request.getHeaders().forEach((name, values) -> headers.put(name, new ArrayList<>(values)));
        ClientHttpRequestExecution rest = repeatable(execution);
        return super.createRequest(request, body, (balanced, bytes) -> {
            try {
                return rest.execute(balanced, bytes);
            } catch (IOException | RuntimeException failure) {
                // The tries share their headers, and an interceptor would add its own a second time.
                request.getHeaders().clear();
                headers.forEach((name, values) -> request.getHeaders().addAll(name, values));
                throw failure;
            }
        });
    }

    /** Spring 6 runs its interceptors from an iterator, so a second try would skip them. It offers no other way to reach them. */
    private static ClientHttpRequestExecution repeatable(ClientHttpRequestExecution execution) {
        Field field = ReflectionUtils.findField(execution.getClass(), "iterator", Iterator.class);
        if (field == null) {
            return execution;
        }
        ReflectionUtils.makeAccessible(field);
        return chain((Iterator<?>) requireNonNull(ReflectionUtils.getField(field, execution)), execution);
    }

    private static ClientHttpRequestExecution chain(Iterator<?> interceptors, ClientHttpRequestExecution wire) {
        if (!interceptors.hasNext()) {
            return wire;
        }
        ClientHttpRequestInterceptor first = (ClientHttpRequestInterceptor) interceptors.next();
        ClientHttpRequestExecution rest = chain(interceptors, wire);
        return (request, body) -> first.intercept(request, body, rest);
    }
}
