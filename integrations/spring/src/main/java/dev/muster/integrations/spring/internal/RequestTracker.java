package dev.muster.integrations.spring.internal;

import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.http.HttpConnectTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.CompletionContext;
import org.springframework.cloud.client.loadbalancer.LoadBalancerLifecycle;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.Response;

/** Holds the pick of each load-balanced request, whatever its client, and sidelines an instance that cannot be reached. */
final class RequestTracker implements LoadBalancerLifecycle<Object, Object, ServiceInstance> {
    private static final int MAX_CAUSES = 16;

    @Override
    public void onStart(Request<Object> request) {}

    @Override
    public void onStartRequest(Request<Object> request, Response<ServiceInstance> response) {
        pickOf(response).ifPresent(SharedPick::begin);
    }

    @Override
    public void onComplete(CompletionContext<Object, ServiceInstance, Object> completion) {
        pickOf(completion.getLoadBalancerResponse()).ifPresent(pick -> {
            if (couldNotConnect(completion.getThrowable())) {
                pick.reportUnreachable();
            }
            pick.end();
        });
    }

    private static Optional<SharedPick> pickOf(@Nullable Response<ServiceInstance> response) {
        return Instance.pickOf(response == null ? null : response.getServer());
    }

    private static boolean couldNotConnect(@Nullable Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (cause instanceof ConnectException
                    || cause instanceof NoRouteToHostException
                    || cause instanceof UnknownHostException
                    || cause instanceof UnresolvedAddressException
                    || cause instanceof HttpConnectTimeoutException
                    // Blocking clients tell this from a slow answer only in words.
                    || (cause instanceof SocketTimeoutException
                            && String.valueOf(cause.getMessage())
                                    .toLowerCase(Locale.ROOT)
                                    .contains("connect"))) {
                return true;
            }
        }
        return false;
    }
}
