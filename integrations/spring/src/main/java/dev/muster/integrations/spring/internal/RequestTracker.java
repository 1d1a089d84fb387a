package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Pick;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.CompletionContext;
import org.springframework.cloud.client.loadbalancer.LoadBalancerLifecycle;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.Response;
import org.springframework.cloud.client.loadbalancer.ResponseData;
import org.springframework.http.HttpStatusCode;

/** Holds the pick of each load-balanced request, whatever its client, and tells the balancer of those that fail. */
final class RequestTracker implements LoadBalancerLifecycle<Object, Object, ServiceInstance> {
    @Override
    public void onStart(Request<Object> request) {}

    @Override
    public void onStartRequest(Request<Object> request, Response<ServiceInstance> response) {
        pickOf(response).ifPresent(SharedPick::begin);
    }

    @Override
    public void onComplete(CompletionContext<Object, ServiceInstance, Object> completion) {
        pickOf(completion.getLoadBalancerResponse()).ifPresent(pick -> {
            if (ConnectFailures.isOne(completion.getThrowable())) {
                pick.report(Pick::reportUnreachable);
            } else if (ConnectFailures.causes(completion.getThrowable()).anyMatch(IOException.class::isInstance)
                    || isUnavailable(completion.getClientResponse())) {
                pick.report(Pick::reportFailure);
            }
            pick.end();
        });
    }

    private static Optional<SharedPick> pickOf(@Nullable Response<ServiceInstance> response) {
        return Instance.pickOf(response == null ? null : response.getServer());
    }

    /** A 500 is left out, since a bad request can cause one on every instance. */
    private static boolean isUnavailable(@Nullable Object response) {
        HttpStatusCode status = response instanceof ResponseData data ? data.getHttpStatus() : null;
        return status != null && status.value() >= 502 && status.value() <= 504;
    }
}
