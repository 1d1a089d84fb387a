package dev.muster.integrations.spring.internal;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.LoadBalancerRequest;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.RequestDataContext;
import org.springframework.cloud.client.loadbalancer.reactive.ReactiveLoadBalancer;
import org.springframework.cloud.loadbalancer.blocking.client.BlockingLoadBalancerClient;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** Holds the pick of a {@code RestClient} or {@code RestTemplate} until the response is closed, and gives its requests a {@link Failover}. */
final class HoldingLoadBalancerClient extends BlockingLoadBalancerClient {
    HoldingLoadBalancerClient(ReactiveLoadBalancer.Factory<ServiceInstance> balancers) {
        super(balancers);
    }

    /** Only an interceptor's request can be sent elsewhere. Any other comes from code that has named its instance. */
    @Override
    public <T> T execute(String service, ServiceInstance instance, LoadBalancerRequest<T> request) throws IOException {
        if (!(instance instanceof Instance first
                && request instanceof Request<?> balanced
                && balanced.getContext() instanceof RequestDataContext http
                && http.getClientRequest() != null)) {
            return executeOnce(service, instance, request);
        }
        return Failover.send(String.valueOf(http.method()), failover -> {
            ServiceInstance next = failover.tried().isEmpty() ? first : choose(service, balanced);
            if (next == null) {
                throw new ConnectException("no instance of " + service + " can be reached");
            }
            try {
                return executeOnce(service, next, request);
            } finally {
                // This comes last, since an interceptor may have chosen an instance for a call of its own.
                failover.chose(next instanceof Instance ours ? ours : null);
            }
        });
    }

    @SuppressWarnings("unchecked") // With request data, T is the interceptors' ClientHttpResponse.
    private <T> T executeOnce(String service, ServiceInstance instance, LoadBalancerRequest<T> request)
            throws IOException {
        SharedPick pick = Instance.pickOf(instance).orElse(null);
        if (pick == null) {
            return super.execute(service, instance, request);
        }
        pick.begin();
        try {
            T result = super.execute(service, instance, request);
            return result instanceof ClientHttpResponse response
                            && request instanceof Request<?> balanced
                            && balanced.getContext() instanceof RequestDataContext
                    ? (T) new HeldResponse(response, pick)
                    : result;
        } catch (Error unreported) {
            // Spring reports only an Exception as the request's end.
            pick.end();
            throw unreported;
        } finally {
            pick.end();
        }
    }

    private static final class HeldResponse implements ClientHttpResponse {
        private final ClientHttpResponse response;
        private final SharedPick pick;
        private final AtomicBoolean ended = new AtomicBoolean();

        HeldResponse(ClientHttpResponse response, SharedPick pick) {
            this.response = response;
            this.pick = pick;
            pick.begin();
        }

        @Override
        public HttpStatusCode getStatusCode() throws IOException {
            return response.getStatusCode();
        }

        @Override
        public String getStatusText() throws IOException {
            return response.getStatusText();
        }

        @Override
        public HttpHeaders getHeaders() {
            return response.getHeaders();
        }

        /** A caller that asked for the stream closes that, and never sees the response. */
        @Override
        public InputStream getBody() throws IOException {
            return new FilterInputStream(response.getBody()) {
                @Override
                public void close() throws IOException {
                    try {
                        super.close();
                    } finally {
                        end();
                    }
                }
            };
        }

        @Override
        public void close() {
            try {
                response.close();
            } finally {
                end();
            }
        }

        private void end() {
            if (ended.compareAndSet(false, true)) {
                pick.end();
            }
        }
    }
}
